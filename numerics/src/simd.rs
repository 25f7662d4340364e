/// Runs `kernel` compiled for the widest SIMD of this CPU, which is picked at run time because cluster nodes differ.
/// Only what is inlined into it gains, so mark the closure `#[inline(always)]`.
#[inline(always)]
pub fn with_simd<R>(kernel: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(kernel)
}
