fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=reslink.proto");
    tonic_prost_build::configure()
        .bytes(".")
        .type_attribute("WorkerStatus", "#[derive(serde::Serialize)]")
        .compile_fds(protox::compile(["reslink.proto"], ["."])?)?;
    Ok(())
}
