//! Running the binary and checking how it ends.

use serde_json::Value;
use std::io::{BufRead, BufReader, Lines, Seek, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

/// A scratch folder in which commands run.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn karel(&self, arguments: &str) -> Command {
        let mut command = karel(arguments);
        command.current_dir(self.0.path());
        command
    }

    pub fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), text).unwrap();
    }

    pub fn copy(&self, from: &std::path::Path, name: &str) {
        for (file, bytes) in self.files(from.to_str().unwrap()) {
            let path = self.path(name).join(file);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, bytes).unwrap();
        }
    }

    /// All files under a folder, by their paths from there.
    pub fn files(&self, name: &str) -> std::collections::BTreeMap<String, Vec<u8>> {
        let mut files = std::collections::BTreeMap::new();
        for entry in std::fs::read_dir(self.path(name)).unwrap().map(Result::unwrap) {
            let file = entry.file_name().into_string().unwrap();
            if entry.path().is_dir() {
                let inner = self.files(&format!("{name}/{file}")).into_iter();
                files.extend(inner.map(|(path, bytes)| (format!("{file}/{path}"), bytes)));
            } else {
                files.insert(file, std::fs::read(entry.path()).unwrap());
            }
        }
        files
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }
}

/// A command from arguments that hold no spaces.
pub fn karel(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_karel-gpu"));
    command.args(arguments.split_whitespace()).stdin(Stdio::null());
    command
}

pub fn with_input(mut command: Command, input: impl AsRef<[u8]>) -> Command {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_ref()).unwrap();
    file.rewind().unwrap();
    command.stdin(file);
    command
}

/// This build has no such backend, so wgpu finds no adapter.
pub fn without_adapter(mut command: Command) -> Command {
    command.env("WGPU_BACKEND", "noop");
    command
}

/// Standard output and standard error of a command that must succeed.
#[track_caller]
pub fn succeeds(mut command: Command) -> (String, String) {
    let output = command.output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{command:?}: {stderr}");
    (String::from_utf8(output.stdout).unwrap(), stderr)
}

#[track_caller]
pub fn json_lines(command: Command) -> Vec<Value> {
    succeeds(command).0.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Checks that a command prints no result, one error with `message` in it, and exits with `code`.
#[track_caller]
pub fn fails(mut command: Command, code: i32, message: &str) {
    let output = command.output().unwrap();
    let stderr = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(code), "{command:?}: {stderr}");
    assert!(stderr.contains(message), "{command:?}: {stderr}");
    assert_eq!(stderr.matches("error:").count(), 1, "{command:?}: {stderr}");
    assert!(output.stdout.is_empty(), "{command:?}");
}

/// Whether this build can run a `command` that may have HPRL or an encoded start.
pub fn runs(command: &str) -> bool {
    cfg!(feature = "latent")
        || !["hprl", "--start-from programmatic"].iter().any(|part| command.contains(part))
}

/// Starts `command` as a co-process, and gives it with its input and the lines of its output.
pub fn co_process(mut command: Command) -> (Child, ChildStdin, Lines<BufReader<ChildStdout>>) {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let (input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    (child, input, BufReader::new(output).lines())
}
