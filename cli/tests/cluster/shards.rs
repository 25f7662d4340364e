use crate::harness::*;

#[test]
fn merge_names_the_missing_shards_and_then_gives_the_same_bytes() {
    let site = Site::new();
    let shard = |index: usize| site.run(&format!("shard {JOB} --index {index} --of 6 --out out"));
    site.refuse("merge out", 3, &["no shard has started"]);
    let _ = [0, 4].map(shard);
    site.refuse("merge out", 75, &["shards: 1-3,5."]);
    let _ = [1, 2, 3, 5].map(shard);
    cut(site.segments("out").iter().find(|path| path.to_string_lossy().contains("_2of6_")).unwrap(), 0.5);
    site.refuse("merge out", 75, &["shards: 2."]);
    assert!(shard(2).1.contains("Resuming"));
    site.run("merge out");
    site.assert_right("out");
}

#[test]
fn shards_merge_from_several_folders_even_if_some_are_empty() {
    let site = Site::new();
    site.write("sweep.toml", SWEEP);
    for job in [TESTED_JOB, "sweep.toml", "series.csv"] {
        for index in 0..10 {
            site.run(&format!("shard {job} --index {index} --of 10 --out part{} --force", index % 2));
        }
        site.run("merge part0 part1 --out out --force");
        assert!(site.results("out") == site.on_one_thread(job), "{job}");
    }
}

#[test]
fn shards_of_different_jobs_do_not_mix() {
    let site = Site::new();
    site.run(&format!("shard {TESTED_JOB} --index 0 --of 2 --out one"));
    site.refuse(&format!("shard {TESTED_JOB} --index 2 --of 2 --out one"), 2, &["count from 0"]);
    site.refuse(&format!("shard {TESTED_JOB} --seed 1 --index 1 --of 2 --out one"), 4, &["another job"]);
    site.run(&format!("shard {TESTED_JOB} --seed 1 --index 1 --of 2 --out two"));
    site.refuse("merge one two", 3, &["two: its shards are of another job"]);
    zero(&site.path("one/.reslink/data"), 0.5, 8);
    site.refuse("merge one", 3, &["damaged"]);
}
