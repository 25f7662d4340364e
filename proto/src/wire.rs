//! The messages, generated from `reslink.proto`.

use reslink_tasks::FaultKind;

tonic::include_proto!("reslink.v1");

impl From<reslink_tasks::Fault> for Fault {
    fn from(fault: reslink_tasks::Fault) -> Self {
        let kind = match fault.kind {
            FaultKind::Run => fault::Kind::Run,
            FaultKind::Option => fault::Kind::Option,
            FaultKind::Input => fault::Kind::Input,
        };
        Self { kind: kind.into(), message: fault.message }
    }
}

impl From<Fault> for reslink_tasks::Fault {
    fn from(fault: Fault) -> Self {
        let kind = match fault.kind() {
            fault::Kind::Run => FaultKind::Run,
            fault::Kind::Option => FaultKind::Option,
            fault::Kind::Input => FaultKind::Input,
        };
        Self { kind, message: fault.message }
    }
}
