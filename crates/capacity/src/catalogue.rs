//! The clouds' machine types, with their sizes and list prices. `data/README.md` has the sources.
//!
//! A cloud's table is read when it is first needed, so a command that needs no machine pays nothing.

use std::sync::LazyLock;

use crate::cloud::Cloud;

/// The columns before the prices.
const FACTS: usize = 12;

#[derive(Clone, Copy, Debug)]
pub struct MachineType {
    pub cloud: Cloud,
    pub name: &'static str,
    pub vcpus: u64,
    /// Nominal.
    pub mebibytes: u64,
    pub arch: &'static str,
    /// A part of a GPU counts as one.
    pub devices: u64,
    /// The extended resource that its devices are. Empty if it has none, or if that is not known.
    pub device_resource: &'static str,
    pub device_model: &'static str,
    /// On AWS, the pods that its network interfaces have addresses for.
    pub addresses: Option<u64>,
    pub cpu_maker: &'static str,
    pub hypervisor: &'static str,
    pub local_nvme_gb: Option<u64>,
    prices: &'static str,
}

/// USD an hour, for Linux on demand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ListPrice {
    pub hourly: f64,
    /// The month in which it was read, such as `2026-07`.
    pub date: &'static str,
}

/// One of OCI's flexible shapes, which have any size and one price in every region.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub name: &'static str,
    pub arch: &'static str,
    pub vcpus_per_ocpu: u64,
    per_ocpu: f64,
    per_gb: f64,
    date: &'static str,
}

#[derive(Default)]
struct Table {
    /// Each with the date of its prices.
    regions: Vec<(&'static str, &'static str)>,
    types: Vec<MachineType>,
}

fn table(cloud: Cloud) -> &'static Table {
    static AWS: LazyLock<Table> = LazyLock::new(|| read(Cloud::Eks, include_str!("../data/aws.csv")));
    static GCP: LazyLock<Table> = LazyLock::new(|| read(Cloud::Gke, include_str!("../data/gcp.csv")));
    static AZURE: LazyLock<Table> = LazyLock::new(|| read(Cloud::Aks, include_str!("../data/azure.csv")));
    static NONE: LazyLock<Table> = LazyLock::new(Table::default);
    match cloud {
        Cloud::Eks => &AWS,
        Cloud::Gke => &GCP,
        Cloud::Aks => &AZURE,
        Cloud::Oke => &NONE,
    }
}

fn read(cloud: Cloud, text: &'static str) -> Table {
    let row = |line: &'static str| {
        let mut cells = line.splitn(FACTS + 1, ',');
        let [name, vcpus, memory, arch, devices, resource, model, enis, ips, maker, hypervisor, nvme, prices] =
            std::array::from_fn(|_| cells.next().unwrap_or_default());
        let interfaces = enis.parse::<u64>().ok().zip(ips.parse::<u64>().ok());
        Some(MachineType {
            cloud,
            name,
            vcpus: vcpus.parse().ok()?,
            mebibytes: memory.parse().ok()?,
            arch,
            devices: if devices.starts_with("0.") { 1 } else { devices.parse().ok()? },
            device_resource: resource,
            device_model: model,
            addresses: interfaces.map(|(enis, ips)| enis * ips.saturating_sub(1) + 2),
            cpu_maker: maker,
            hypervisor,
            local_nvme_gb: nvme.parse().ok(),
            prices,
        })
    };
    let mut lines = text.lines();
    let headings = lines.next().unwrap_or_default().split(',').skip(FACTS);
    Table {
        regions: headings.filter_map(|heading| heading.split_once('@')).collect(),
        types: lines.filter_map(row).collect(),
    }
}

/// The cloud that spells its machine types as this one is spelt.
pub fn spelling(name: &str) -> Option<Cloud> {
    let signs = [('_', Cloud::Aks), ('.', Cloud::Eks), ('-', Cloud::Gke)];
    let by_sign = || signs.into_iter().find(|(sign, _)| name.contains(*sign)).map(|(_, cloud)| cloud);
    (name.starts_with("VM.") || name.starts_with("BM.")).then_some(Cloud::Oke).or_else(by_sign)
}

pub fn types(cloud: Cloud) -> &'static [MachineType] {
    &table(cloud).types
}

/// Azure takes a name in any case.
pub fn find(name: &str) -> Option<&'static MachineType> {
    types(spelling(name)?).iter().find(|known| known.name.eq_ignore_ascii_case(name))
}

/// Those that have prices. The first has the most.
pub fn regions(cloud: Cloud) -> impl Iterator<Item = &'static str> {
    table(cloud).regions.iter().map(|(region, _)| *region)
}

pub fn shapes() -> impl Iterator<Item = Shape> {
    let mut lines = include_str!("../data/oci.csv").lines();
    let date = lines.next().and_then(|headings| headings.rsplit('@').next()).unwrap_or_default();
    lines.filter_map(move |line| {
        let mut cells = line.split(',');
        let [name, arch, vcpus, per_ocpu, per_gb] = std::array::from_fn(|_| cells.next().unwrap_or_default());
        let (per_ocpu, per_gb) = (per_ocpu.parse().ok()?, per_gb.parse().ok()?);
        Some(Shape { name, arch, vcpus_per_ocpu: vcpus.parse().ok()?, per_ocpu, per_gb, date })
    })
}

pub fn shape(name: &str) -> Option<Shape> {
    shapes().find(|shape| shape.name == name)
}

impl Shape {
    pub fn price(&self, ocpus: f64, gibibytes: f64) -> ListPrice {
        ListPrice { hourly: ocpus * self.per_ocpu + gibibytes * self.per_gb, date: self.date }
    }
}

impl MachineType {
    /// `None` if it is not sold there, or if its price is not known.
    pub fn price(&self, region: &str) -> Option<ListPrice> {
        let mut columns = table(self.cloud).regions.iter().zip(self.prices.split(','));
        let ((_, date), price) = columns.find(|((known, _), _)| *known == region)?;
        Some(ListPrice { hourly: price.parse().ok().filter(|hourly| *hourly > 0.0)?, date })
    }

    /// Whether it has only a part of its vCPUs for steady use.
    pub fn is_burstable(&self) -> bool {
        match self.cloud {
            Cloud::Eks => matches!(self.name.as_bytes(), [b't', b'0'..=b'9', ..]),
            Cloud::Gke => ["-micro", "-small", "-medium"].iter().any(|size| self.name.ends_with(size)),
            Cloud::Aks => self.name.starts_with("Standard_B"),
            Cloud::Oke => false,
        }
    }

    pub fn has_devices(&self) -> bool {
        self.devices > 0 || !self.device_model.is_empty()
    }
}
