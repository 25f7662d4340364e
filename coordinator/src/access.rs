//! Who may talk to a coordinator, and how they find it.

use crate::error::{Error, Result, start};
use reslink_proto::{Connection, SERVER_NAME, read_private};
use reslink_tasks::files;
use serde::{Deserialize, Serialize};
use std::net::{IpAddr, SocketAddr};
use std::path::Path;
use tonic::{Request, Status};

/// It has no `Debug`, which keeps it out of logs.
#[derive(Serialize, Deserialize)]
pub(crate) struct Identity {
    pub certificate: String,
    pub key: String,
    secret: String,
}

impl Identity {
    pub fn generate() -> Result<Self> {
        let signed = rcgen::generate_simple_self_signed([SERVER_NAME.to_owned()]).map_err(start)?;
        let secret = blake3::Hash::from(rand::random::<[u8; 32]>()).to_string();
        Ok(Self { certificate: signed.cert.pem(), key: signed.signing_key.serialize_pem(), secret })
    }

    /// The identity stays with the folder, so that copies of the connection file survive a restart.
    pub fn kept_in(folder: &Path) -> Result<Self> {
        let path = folder.join("identity.json");
        if !path.exists() {
            files::write_json(&path, &Self::generate()?)?;
        }
        Ok(read_private(&path)?)
    }

    pub fn connection(&self, addresses: Vec<String>) -> Connection {
        let (certificate, secret) = (self.certificate.clone(), self.secret.clone());
        Connection { version: Connection::VERSION, addresses, certificate, secret }
    }

    /// Lets only calls with the secret through. Digests compare in constant time.
    pub fn guard(&self) -> impl FnMut(Request<()>) -> Result<Request<()>, Status> + Clone + use<> {
        let expected = blake3::hash(format!("Bearer {}", self.secret).as_bytes());
        move |request| match request.metadata().get("authorization") {
            Some(given) if blake3::hash(given.as_bytes()) == expected => Ok(request),
            _ => {
                tracing::warn!(peer = ?request.remote_addr(), "refused a call without the secret");
                Err(Status::unauthenticated("the coordinator refused the secret in the connection file"))
            }
        }
    }
}

/// Results of different builds must not mix, and only the same build is sure to read a job's data.
pub(crate) fn check_build(role: &str, theirs: &str, ours: &str) -> Result<(), Status> {
    if theirs == ours {
        return Ok(());
    }
    let theirs = reslink_proto::limits::tidy_name(theirs);
    tracing::warn!(role, build = theirs, "refused another version");
    Err(Status::failed_precondition(format!(
        "this {role} is reslink {theirs}, and the coordinator is {ours}. Run the same version everywhere"
    )))
}

/// The addresses at which peers might reach a socket: those that the user advertised, then its own, loopback last.
pub(crate) fn candidates(socket: SocketAddr, advertised: &[String]) -> Result<Vec<String>> {
    let mut own = vec![socket.ip()];
    if socket.ip().is_unspecified() {
        let interfaces = if_addrs::get_if_addrs().map_err(|cause| Error::Listen { address: socket, cause })?;
        own = interfaces.iter().map(if_addrs::Interface::ip).collect();
        own.retain(|ip| match ip {
            IpAddr::V4(_) => true,
            IpAddr::V6(ip) => socket.is_ipv6() && !ip.is_unicast_link_local(),
        });
        own.sort_by_key(IpAddr::is_loopback);
    }
    let with_port = |ip| SocketAddr::new(ip, socket.port()).to_string();
    let advertised = advertised.iter().map(|host| match host.parse() {
        Ok(ip) => with_port(ip),
        Err(_) if host.contains(':') => host.clone(),
        Err(_) => format!("{host}:{}", socket.port()),
    });
    Ok(advertised.chain(own.into_iter().map(with_port)).collect())
}

#[cfg(test)]
mod tests {
    #[test]
    fn advertised_hosts_come_first_and_get_the_port() {
        let advertised = ["node7", "::1", "gateway:22"].map(String::from);
        let found = super::candidates(([127, 0, 0, 1], 9).into(), &advertised).unwrap();
        assert_eq!(found, ["node7:9", "[::1]:9", "gateway:22", "127.0.0.1:9"]);
    }
}
