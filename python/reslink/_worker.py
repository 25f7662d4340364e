"""The process that `infer` starts for each of its `workers`."""

from . import _native

if __name__ == "__main__":
    _native.work_attached()
