//! Exit codes.

use reslink_engine::ErrorKind;

pub(crate) const HELP: &str = "Exit codes:
  0    success
  1    the job failed or was cancelled
  2    an option is wrong
  3    an input is missing, unreadable or unsuitable
  4    the output cannot be written, or belongs to another job
  5    the coordinator cannot be reached, or refused
  75   the job is not finished yet; the same command continues it
  130  interrupted; the same command continues it";

pub(crate) fn code(kind: ErrorKind) -> u8 {
    match kind {
        ErrorKind::Run => 1,
        ErrorKind::Option => 2,
        ErrorKind::Input => 3,
        ErrorKind::Output => 4,
        ErrorKind::Connection => 5,
        ErrorKind::Unfinished => 75,
        ErrorKind::Interrupted => 130,
    }
}
