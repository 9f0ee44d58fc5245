//! Which of a node's GPUs a job may use.
//!
//! Slurm tells a job its GPUs in the variables that CUDA and ROCm read, and Vulkan reads neither.
//! It counts them in the order of their bus addresses. Where it also hides the others from the
//! job, it counts just those that are left.

use wgpu::{AdapterInfo, DeviceType};

/// PCI vendors, and the variable that lists the usable ones among each one's GPUs.
const VARIABLES: [(u32, &str); 3] = [
    (0x10de, "CUDA_VISIBLE_DEVICES"),
    (0x1002, "ROCR_VISIBLE_DEVICES"),
    (0x8086, "ZE_AFFINITY_MASK"),
];

/// Whether each of the `adapters`, which are in the order of their bus addresses, may be used.
pub fn allotted(adapters: &[AdapterInfo], variable: impl Fn(&str) -> Option<String>) -> Vec<bool> {
    let is_allotted = |(index, adapter): (usize, &AdapterInfo)| {
        if adapter.device_type == DeviceType::Cpu {
            return true;
        }
        let own = VARIABLES.iter().find(|(vendor, _)| *vendor == adapter.vendor);
        let Some(list) = own.and_then(|(_, name)| variable(name)) else {
            // Slurm sets no variable for a job that asked for no GPU.
            return variable("SLURM_JOB_ID").is_none();
        };
        let is_alike = |other: &&AdapterInfo| {
            (other.vendor, other.backend) == (adapter.vendor, adapter.backend)
        };
        let place = adapters[..index].iter().filter(is_alike).count();
        let entries: Vec<&str> = list.split(',').map(str::trim).collect();
        // wgpu does not tell a GPU's UUID, so such a list is of use only if it names all there are.
        let uuids =
            entries.iter().filter(|entry| entry.starts_with("GPU-") || entry.starts_with("MIG-"));
        entries.contains(&place.to_string().as_str())
            || uuids.count() >= adapters.iter().filter(is_alike).count()
    };
    adapters.iter().enumerate().map(is_allotted).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_gets_the_gpus_that_its_variables_name() {
        let adapter =
            |vendor, kind| AdapterInfo { vendor, ..AdapterInfo::new(kind, wgpu::Backend::Vulkan) };
        let mut node =
            vec![adapter(0x10005, DeviceType::Cpu), adapter(0x1002, DeviceType::DiscreteGpu)];
        node.extend(vec![adapter(0x10de, DeviceType::DiscreteGpu); 3]);
        for (environment, expected) in [
            ("", "11111"),
            ("CUDA_VISIBLE_DEVICES=2,0", "11101"),
            ("CUDA_VISIBLE_DEVICES=", "11000"),
            ("SLURM_JOB_ID=7", "10000"),
            ("SLURM_JOB_ID=7 CUDA_VISIBLE_DEVICES=1", "10010"),
            ("SLURM_JOB_ID=7 ROCR_VISIBLE_DEVICES=0", "11000"),
            ("SLURM_JOB_ID=7 CUDA_VISIBLE_DEVICES=NoDevFiles", "10000"),
            ("SLURM_JOB_ID=7 CUDA_VISIBLE_DEVICES=GPU-1f", "10000"),
            ("SLURM_JOB_ID=7 CUDA_VISIBLE_DEVICES=GPU-1f,GPU-2f,GPU-3f", "10111"),
        ] {
            let variable = |name: &str| {
                let mut pairs = environment.split(' ').filter_map(|pair| pair.split_once('='));
                pairs.find(|pair| pair.0 == name).map(|pair| pair.1.to_owned())
            };
            let found =
                allotted(&node, variable).into_iter().map(|own| if own { '1' } else { '0' });
            assert_eq!(found.collect::<String>(), expected, "{environment}");
        }
    }
}
