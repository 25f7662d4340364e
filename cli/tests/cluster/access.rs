//! What a coordinator refuses.

use crate::harness::*;
use reslink_proto::Connection;
use reslink_proto::wire::jobs_client::JobsClient;
use reslink_proto::wire::workers_client::WorkersClient;
use reslink_proto::wire::{BlobName, Chunk, JobName, Nothing, Query, Submission, Upload, upload};
use reslink_tasks::JobId;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use tonic::Code;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint};
use tonic_health::pb::{HealthCheckRequest, health_check_response::ServingStatus, health_client::HealthClient};

fn connection(site: &Site) -> Connection {
    Connection::find(&site.path("state")).unwrap()
}

fn store(site: &Site, name: &str, connection: &Connection) {
    reslink_tasks::files::write_json(&site.path(name), connection).unwrap();
}

#[test]
fn with_a_wrong_secret_no_command_works() {
    let site = Site::new();
    let coordinator = site.coordinator("");
    let (id, right) = (site.submit(JOB), connection(&site));
    store(&site, "wrong.json", &Connection { secret: "0".repeat(64), ..right.clone() });
    let (submit, cancel, fetch) =
        (format!("submit {TESTED_JOB}"), format!("cancel {id}"), format!("fetch {id} --out out"));
    for command in ["status", "worker", &submit, &cancel, &fetch] {
        site.refuse(&format!("{command} --connect wrong.json"), 5, &["refused the secret"]);
    }
    let jobs = site.status("")["jobs"].as_array().unwrap().clone();
    assert!(jobs.len() == 1 && jobs[0]["state"] == "running" && jobs[0]["tasks_done"] == 0, "{jobs:?}");
    let worker = site.worker();
    site.finish(&id);
    assert!(!(coordinator.log() + &worker.log()).contains(&right.secret));
}

#[tokio::test]
async fn without_a_secret_only_the_health_check_answers() {
    let site = Site::new();
    let _coordinator = site.coordinator("");
    let (JobId(job), Connection { addresses, certificate, .. }) =
        (site.submit(JOB).parse().unwrap(), connection(&site));
    let tls = ClientTlsConfig::new().domain_name("reslink").ca_certificate(Certificate::from_pem(certificate));
    let endpoint = Endpoint::from_shared(format!("https://{}", addresses[0])).unwrap().tls_config(tls).unwrap();
    let channel = endpoint.connect().await.unwrap();
    let (mut jobs, mut workers) = (JobsClient::new(channel.clone()), WorkersClient::new(channel.clone()));
    let refusals = [
        jobs.list(Nothing {}).await.err(),
        jobs.watch(Query { job, wait_milliseconds: 0 }).await.err(),
        jobs.cancel(JobName { job }).await.err(),
        jobs.fetch(JobName { job }).await.err(),
        jobs.submit(tokio_stream::empty()).await.err(),
        workers.session(tokio_stream::empty()).await.err(),
        workers.download(BlobName::default()).await.err(),
    ];
    assert_eq!(refusals.map(|refusal| refusal.map(|status| status.code())), [Some(Code::Unauthenticated); 7]);
    let health = HealthClient::new(channel).check(HealthCheckRequest::default()).await.unwrap();
    assert_eq!(health.get_ref().status(), ServingStatus::Serving);
}

#[test]
fn by_default_it_listens_on_loopback_and_only_the_owner_can_read_its_files() {
    let site = Site::new();
    let _coordinator = site.coordinator("");
    let data = format!("state/jobs/{}/data", site.submit(JOB));
    let addresses = connection(&site).addresses;
    assert!(addresses.len() == 1 && addresses[0].starts_with("127.0.0.1:"), "{addresses:?}");
    for name in ["state", "state/connection.json", "state/identity.json", &data] {
        assert_eq!(site.path(name).metadata().unwrap().permissions().mode() & 0o077, 0, "{name}");
    }
    std::fs::set_permissions(site.path("state/connection.json"), Permissions::from_mode(0o644)).unwrap();
    site.refuse("status --connect state", 5, &["chmod 600"]);
    site.refuse("worker --connect series.csv", 5, &["series.csv: not a file that a coordinator wrote"]);
}

#[test]
fn another_coordinator_among_the_candidates_never_sees_the_secret() {
    let (site, elsewhere) = (Site::new(), Site::new());
    let (_own, stranger) = (site.coordinator(""), elsewhere.coordinator(""));
    let (own, other) = (connection(&site), connection(&elsewhere));
    store(
        &site,
        "both.json",
        &Connection { addresses: [&other.addresses[..], &own.addresses].concat(), ..own.clone() },
    );
    site.run("status --connect both.json");
    store(&site, "other.json", &Connection { addresses: other.addresses, ..own });
    site.refuse("worker --connect other.json --patience 0.1", 5, &["certificate"]);
    assert!(!stranger.log().contains("refused a call"));
}

#[tokio::test]
async fn uploads_past_the_limits_or_of_another_build_are_refused() {
    let site = Site::new();
    let _coordinator = site.coordinator("");
    let mut jobs = JobsClient::new(connection(&site).dial().await.unwrap());
    let (build, digest) = (reslink_engine::BUILD.to_owned(), "0".repeat(64));
    let announce =
        |data_bytes| Submission { build: build.clone(), digest: digest.clone(), data_bytes, ..Default::default() };
    let cases = [
        (announce(5 << 30), 0, "the limit is 4 GiB"),
        (announce(5 << 20), 5 << 20, "too large"),
        (announce(100), 99, "malformed"),
        (announce(100), 100, "unreadable"),
        (Submission { build: "0.0.1+earlier".into(), ..announce(0) }, 0, "this client is reslink 0.0.1+earlier"),
    ];
    for (submission, sent, words) in cases {
        let kinds =
            [upload::Kind::Submission(submission), upload::Kind::Chunk(Chunk { content: vec![7; sent].into() })];
        let refusal = jobs.submit(tokio_stream::iter(kinds.map(|kind| Upload { kind: Some(kind) }))).await.unwrap_err();
        assert!(refusal.message().contains(words), "{refusal}");
    }
    assert!(jobs.list(Nothing {}).await.unwrap().get_ref().jobs.is_empty());
}
