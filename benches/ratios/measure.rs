//! Times commands against each other, and prints the outcome beside its target.

use std::{
    process::{Command, Stdio},
    time::Instant,
};

#[derive(Clone, Copy)]
pub struct Sample {
    pub seconds: f64,
    pub megabytes: f64,
}

/// Runs `command`, which must succeed.
#[expect(
    clippy::zombie_processes,
    reason = "wait4 reaps it, and also gives its peak memory"
)]
pub fn once(command: &mut Command) -> Sample {
    let started = Instant::now();
    let child = command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let mut status = 0;
    // SAFETY: all zeroes is a valid rusage, and both pointers are to live values.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage);
        usage
    };
    assert_eq!(status, 0, "{command:?}");
    Sample {
        seconds: started.elapsed().as_secs_f64(),
        megabytes: usage.ru_maxrss as f64 / 1024.0,
    }
}

/// The median time and the peak memory of each job. They take turns, after a round to warm the caches.
pub fn medians<const N: usize>(
    rounds: usize,
    mut jobs: [&mut dyn FnMut() -> Sample; N],
) -> [Sample; N] {
    let all: Vec<_> = (0..=rounds)
        .map(|_| jobs.each_mut().map(|job| job()))
        .collect();
    std::array::from_fn(|index| {
        let samples = all[1..].iter().map(|round| round[index]);
        let megabytes = samples
            .clone()
            .map(|sample| sample.megabytes)
            .fold(0.0, f64::max);
        Sample {
            seconds: median(samples.map(|sample| sample.seconds).collect()),
            megabytes,
        }
    })
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn verdict(value: f64, target: f64) -> &'static str {
    if value <= target { "met" } else { "MISSED" }
}

pub fn ratio(what: &str, ours: f64, baseline: f64, target: f64) {
    let ratio = ours / baseline;
    println!(
        "{what:58} {ratio:6.2}x   target {target:5}x   {:6}  {:.1} ms / {:.1} ms",
        verdict(ratio, target),
        ours * 1e3,
        baseline * 1e3
    );
}

pub fn size(what: &str, megabytes: f64, target: f64) {
    println!(
        "{what:58} {megabytes:6.1} MB target {target:5} MB {}",
        verdict(megabytes, target)
    );
}
