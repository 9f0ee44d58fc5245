//! `karel-gpu devices`.

use super::output;
use anyhow::Result;
use karel_gpu::engine::{Adapter, Device, adapters};

#[derive(serde::Serialize)]
#[serde(tag = "device", rename_all = "lowercase")]
enum Listed {
    Gpu(Adapter),
    Cpu { name: String, threads: usize },
}

#[derive(serde::Serialize)]
struct JsonLine {
    #[serde(flatten)]
    device: Listed,
    /// Whether `--device auto` takes it for a large job.
    auto: bool,
}

pub fn run(json: bool) -> Result<()> {
    let adapters = adapters();
    let cpu = Device::cpu(None)?;
    // Hardware adapters are listed first.
    let auto = adapters.iter().position(|adapter| adapter.hardware).unwrap_or(adapters.len());
    let cpu = Listed::Cpu { name: cpu.to_string(), threads: cpu.threads() };
    if !json {
        output::line("device  --gpu  auto  name")?;
    }
    for (index, device) in adapters.into_iter().map(Listed::Gpu).chain([cpu]).enumerate() {
        let auto = index == auto;
        if json {
            output::json_line(&JsonLine { device, auto })?;
            continue;
        }
        let (kind, number, name) = match device {
            Listed::Gpu(adapter) => {
                ("gpu", index.to_string(), format!("{adapter}, driver {}", adapter.driver))
            }
            Listed::Cpu { name, .. } => ("cpu", String::new(), name),
        };
        output::line(format_args!(
            "{kind:6}  {number:5}  {:4}  {name}",
            if auto { "yes" } else { "no" }
        ))?;
    }
    Ok(())
}
