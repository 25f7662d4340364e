use crate::commands::{demo, evaluate, inspect, jobs, run, services, shards, simulate};
use crate::console::Console;
use crate::{config, exit};
use clap::{CommandFactory, Parser};
use reslink_engine::{BUILD, Result};
use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;

const EXAMPLES: &str = "Examples:
  reslink demo
  reslink inspect recording.mat
  reslink infer recording.csv --out result
  reslink evaluate result --truth connectome.csv";

/// Infers who drives whom from time series, with a p-value for each link.
#[derive(Parser)]
#[command(name = "reslink", version = BUILD, args_override_self = true, max_term_width = 120)]
#[command(after_help = format!("{EXAMPLES}\n\n{}", exit::HELP))]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print the result as JSON
    #[arg(long, global = true, help_heading = "General")]
    json: bool,
    /// Print no progress
    #[arg(long, short, global = true, help_heading = "General")]
    quiet: bool,
    /// A TOML file of options, by the same names. The command line overrides it
    #[arg(long, global = true, value_name = "FILE", help_heading = "General")]
    config: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Simulate a Lorenz network, infer it on local workers, and evaluate the result
    Demo(Box<demo::Args>),
    /// Infer the links of a recording
    Infer(Box<run::InferArgs>),
    /// Show what a file holds, and how infer would read it
    Inspect(Box<inspect::Args>),
    /// Score a finished result, or another tool's link table, against a known network
    Evaluate(Box<evaluate::Args>),
    /// Simulate a network with a known truth
    Simulate(Box<simulate::Args>),
    /// Simulate, infer and evaluate over a grid of settings
    Sweep(Box<run::SweepArgs>),
    /// Estimate the weights of a Boolean network from transfer entropy
    Weights(Box<run::WeightsArgs>),
    /// Run a coordinator, which shares workers among the jobs submitted to it
    Coordinator(services::CoordinatorArgs),
    /// Run tasks for a coordinator
    Worker(services::WorkerArgs),
    /// Send a job to a coordinator. It takes the options of infer or weights, or a sweep file
    Submit(Box<jobs::SubmitArgs>),
    /// Show a coordinator's jobs and workers
    Status(jobs::StatusArgs),
    /// Stop a submitted job. Submitting it again continues it
    Cancel(jobs::CancelArgs),
    /// Get the results of a submitted job
    Fetch(jobs::FetchArgs),
    /// Compute one part of a job, with no network. It takes the options of infer or weights, or a sweep file
    Shard(Box<shards::ShardArgs>),
    /// Make the results of a job from its shards
    Merge(shards::MergeArgs),
    /// Print a script that completes commands and options in a shell
    Completions { shell: clap_complete::Shell },
}

/// Runs a command line and returns its exit code. `program` is how to start reslink again, for local workers.
///
/// It takes the process's signals and its panic hook for its own.
pub fn main(program: Vec<OsString>, arguments: Vec<OsString>) -> u8 {
    // A parser that panics on a damaged file is reported as an error, so there is no need to print the panic too.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !reslink_read::is_guarding() {
            report(panic);
        }
    }));
    let mut console = Console::new(program);
    let outcome = config::expand(arguments, Cli::command).and_then(|arguments| {
        let cli = Cli::parse_from([OsString::from("reslink")].into_iter().chain(arguments));
        (console.json, console.quiet) = (cli.json, cli.quiet);
        cli.command.run(&console)
    });
    outcome.map_or_else(|error| console.fail(&error), |()| 0)
}

impl Command {
    fn run(self, console: &Console) -> Result<()> {
        match self {
            Self::Demo(args) => args.run(console),
            Self::Infer(args) => args.run(console),
            Self::Inspect(args) => args.run(console),
            Self::Evaluate(args) => args.run(console),
            Self::Simulate(args) => args.run(console),
            Self::Sweep(args) => args.run(console),
            Self::Weights(args) => args.run(console),
            Self::Coordinator(args) => args.run(console),
            Self::Worker(args) => args.run(console),
            Self::Submit(args) => args.run(console),
            Self::Status(args) => args.run(console),
            Self::Cancel(args) => args.run(console),
            Self::Fetch(args) => args.run(console),
            Self::Shard(args) => args.run(console),
            Self::Merge(args) => args.run(console),
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "reslink", &mut script);
                let _ = std::io::stdout().write_all(&script);
                Ok(())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_two_options_clash() {
        <super::Cli as clap::CommandFactory>::command().debug_assert();
    }
}
