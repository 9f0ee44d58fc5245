//! Runs that are killed or run out of disk. `KAREL_KILLS` sets how many kills.
#![cfg(unix)]

use crate::binary::{Scratch, succeeds};
use crate::support::{rng, say, setting};
use rand::RngExt;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

fn commands() -> Vec<String> {
    let mut all = vec![
        "sweep --task maze,seeder --k 20,90 --restarts 400".to_owned(),
        "search --task maze,doorkey,snake --seeds 1..6 --budget 1e4".into(),
        "search --method evolve --task onestroke,snake --seeds 1..4 --budget 1e4".into(),
    ];
    let latent = "--space latent --task doorkey,snake --states 4";
    all.push(format!("sweep {latent} --method cebs --restarts 30"));
    all.extend(
        ["cem", "hprl"]
            .map(|method| format!("search {latent} --method {method} --seeds 1..3 --budget 1500")),
    );
    all.retain(|command| crate::binary::runs(command));
    all
}

fn spawn(mut command: Command) -> Child {
    command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

pub fn signal(child: &Child, name: &str) {
    Command::new("sh").arg("-c").arg(format!("kill -{name} {}", child.id())).status().unwrap();
}

#[test]
fn folders_of_killed_runs_are_completed_to_those_of_unbroken_ones() {
    let (commands, rng) = (commands(), &mut rng(2));
    let (share, mut completed) = (setting("KAREL_KILLS", 20).div_ceil(commands.len()), 0);
    for command in &commands {
        let (folder, start) = (Scratch::new(), Instant::now());
        let printed = succeeds(folder.karel(&format!("{command} --out whole"))).0;
        let (time, broken) = (start.elapsed(), format!("{command} --out broken"));
        let mut kills = 0;
        while kills < share {
            for name in ["KILL", "TERM", "KILL", "INT"] {
                // A rival on the same folder, which must either be refused or do no harm.
                let mut children = [spawn(folder.karel(&broken)), spawn(folder.karel(&broken))];
                std::thread::sleep(time.mul_f64(rng.random_range(0.0..0.5)));
                children.iter().for_each(|child| signal(child, name));
                let ends = children.each_mut().map(|child| child.wait().unwrap());
                kills += usize::from(ends.iter().any(|end| end.code().is_none()));
            }
            assert_eq!(succeeds(folder.karel(&broken)).0, printed, "{command}");
            assert!(folder.files("broken") == folder.files("whole"), "{command}");
            std::fs::remove_dir_all(folder.path("broken")).unwrap();
            completed += 1;
        }
    }
    say(&format!("{completed} folders completed after {} kills or more", share * commands.len()));
}

#[test]
fn one_long_search_or_climb_keeps_its_progress_and_is_reported_as_unfinished() {
    for (command, snapshot) in [
        ("search --seeds 1 --budget 1e12", "run/OneStroke/progress.cbor"),
        ("sweep --restarts 1 --k 1e9", "run/progress-OneStroke.cbor"),
    ] {
        let folder = Scratch::new();
        let mut child =
            spawn(folder.karel(&format!("{command} --task onestroke --device cpu --out run")));
        while !folder.path(snapshot).exists() {
            assert_eq!(child.try_wait().unwrap(), None);
            std::thread::sleep(Duration::from_millis(20));
        }
        child.kill().unwrap();
        child.wait().unwrap();
        assert!(succeeds(folder.karel("report run")).0.contains("run (unfinished)"));
    }
}

#[test]
fn a_damaged_snapshot_changes_no_result() {
    let (folder, command) =
        (Scratch::new(), "search --task snake --seeds 1..2 --budget 300 --out run");
    succeeds(folder.karel(command));
    let whole = folder.files("run");
    std::fs::remove_file(folder.path("run/Snake/seed_2.csv")).unwrap();
    folder.write("run/Snake/progress.cbor", [0x82, 0x65]);
    folder.write("run/Snake/progress.cbor.partial", "");
    succeeds(folder.karel(command));
    assert!(folder.files("run") == whole);
}

/// Runs a command that may write no file past so many blocks of 512 bytes, and returns its messages.
pub fn with_full_disk(folder: &Scratch, blocks: u32, arguments: &str) -> String {
    let script = format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {arguments}");
    let mut command = Command::new("sh");
    command.args(["-c", &script, env!("CARGO_BIN_EXE_karel-gpu")]).current_dir(folder.path(""));
    let output = command.output().unwrap();
    let messages = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(1) && messages.contains("File too large"), "{messages}");
    messages
}

#[test]
fn a_full_disk_ends_with_a_message_and_a_folder_that_resumes() {
    for command in &commands()[..2] {
        let folder = Scratch::new();
        succeeds(folder.karel(&format!("{command} --out whole")));
        with_full_disk(&folder, 1, &format!("{command} --out run"));
        let messages = with_full_disk(&folder, 7, &format!("{command} --out run"));
        assert!(messages.contains("run the same command again"), "{messages}");
        succeeds(folder.karel(&format!("{command} --out run")));
        assert!(folder.files("run") == folder.files("whole"));
    }
}
