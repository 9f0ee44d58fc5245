//! What is known of a GPU before it is opened.

use std::fmt;
use wgpu::DeviceType;

/// A GPU, or a driver that emulates one.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Adapter {
    /// The name that the driver gives.
    pub name: String,
    /// The graphics API, such as `vulkan`.
    pub backend: String,
    /// The driver's name and version.
    pub driver: String,
    /// False for a driver that runs shaders on the CPU.
    pub hardware: bool,
}

impl Adapter {
    /// Whether [`DeviceChoice::Auto`](crate::engine::DeviceChoice::Auto) tries it for a large job, if
    /// these are all the [`adapters`](crate::engine::adapters). A GPU that two graphics APIs show is tried once.
    pub fn is_offered_to_auto(&self, adapters: &[Self]) -> bool {
        self.hardware && adapters.first().is_some_and(|best| best.backend == self.backend)
    }
}

impl From<wgpu::AdapterInfo> for Adapter {
    fn from(info: wgpu::AdapterInfo) -> Self {
        Self {
            name: info.name,
            backend: info.backend.to_string(),
            driver: format!("{} {}", info.driver, info.driver_info).trim().to_owned(),
            hardware: info.device_type != DeviceType::Cpu,
        }
    }
}

impl fmt::Display for Adapter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let software = if self.hardware { "" } else { ", software" };
        write!(f, "{} ({}{software})", self.name, self.backend)
    }
}
