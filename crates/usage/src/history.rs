//! What one container used, over all of its pods.

use crate::histogram::Histogram;
use crate::time::{self, DAY, HOUR, STEP, Window};

/// The width of a chart.
const POINTS: usize = 112;

/// One container of one pod at one time. What was not measured is `None`, and never 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sample {
    pub time: i64,
    /// Cores.
    pub cpu: Option<f64>,
    /// Bytes.
    pub memory: Option<f64>,
    /// The share of scheduler periods in which the CPU limit held it back.
    pub throttled: Option<f64>,
    pub oom: Option<Oom>,
}

/// Later variants outweigh earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Oom {
    /// The source should tell of kills, and does not.
    Unknown,
    /// With the memory limit that it had then, or 0.
    Killed(u64),
}

/// The highest use in one slice of the window.
#[derive(Clone, Copy, Debug, Default)]
pub struct Point {
    pub cpu: Option<f32>,
    pub memory: Option<f32>,
}

#[derive(Clone, Debug)]
pub struct History {
    pub window: Window,
    /// Oldest first.
    pub points: Vec<Point>,
    pub(crate) cpu: Histogram,
    pub(crate) cpu_last_day: Histogram,
    pub(crate) memory_peak: f64,
    pub(crate) memory_samples: u64,
    pub(crate) oom: Option<Oom>,
    /// For cpu and for memory.
    coverage: [Coverage; 2],
    /// The sum of the shares, and their number.
    throttled: (f64, u64),
}

/// When there were samples.
#[derive(Clone, Debug, Default)]
struct Coverage {
    /// A bit for each hour of each day, counted back from the end.
    days: Vec<u32>,
    /// The first and the last.
    range: Option<(i64, i64)>,
}

impl Coverage {
    fn add(&mut self, time: i64, age: i64) {
        self.mark((age / DAY) as usize, 1 << (age % DAY / HOUR));
        self.widen((time, time));
    }

    fn mark(&mut self, day: usize, hours: u32) {
        self.days.resize(self.days.len().max(day + 1), 0);
        self.days[day] |= hours;
    }

    fn widen(&mut self, (first, last): (i64, i64)) {
        self.range = Some(self.range.map_or((first, last), |(a, b)| (a.min(first), b.max(last))));
    }

    fn days(&self, is_batch: bool) -> f64 {
        let hours = |day: &u32| if is_batch && *day != 0 { 24 } else { i64::from(day.count_ones()) };
        let span = self.range.map_or(0, |(first, last)| last - first + STEP);
        time::days(span.min(self.days.iter().map(hours).sum::<i64>() * HOUR))
    }
}

impl History {
    pub fn new(window: Window) -> Self {
        Self {
            window,
            points: vec![Point::default(); POINTS],
            cpu: Histogram::default(),
            cpu_last_day: Histogram::default(),
            memory_peak: 0.0,
            memory_samples: 0,
            oom: None,
            coverage: Default::default(),
            throttled: (0.0, 0),
        }
    }

    /// NaN, infinities and negative numbers count as not measured.
    pub fn add(&mut self, sample: &Sample) {
        if !self.window.contains(sample.time) {
            return;
        }
        let [cpu, memory, throttled] = [sample.cpu, sample.memory, sample.throttled]
            .map(|value| value.filter(|value| value.is_finite() && *value >= 0.0));
        let age = self.window.end - sample.time;
        let point = &mut self.points[POINTS - 1 - age as usize * POINTS / self.window.seconds() as usize];
        if let Some(cores) = cpu {
            self.cpu.add(cores);
            if age < DAY {
                self.cpu_last_day.add(cores);
            }
            self.coverage[0].add(sample.time, age);
            point.cpu = higher(point.cpu, Some(cores as f32));
        }
        if let Some(bytes) = memory {
            self.memory_peak = self.memory_peak.max(bytes);
            self.memory_samples += 1;
            self.coverage[1].add(sample.time, age);
            point.memory = higher(point.memory, Some(bytes as f32));
        }
        if let Some(share) = throttled {
            self.throttled = (self.throttled.0 + share.min(1.0), self.throttled.1 + 1);
        }
        self.oom = self.oom.max(sample.oom);
    }

    /// Adds other pods' use in the same window.
    pub fn merge(&mut self, other: &Self) {
        self.cpu.merge(&other.cpu);
        self.cpu_last_day.merge(&other.cpu_last_day);
        self.memory_peak = self.memory_peak.max(other.memory_peak);
        self.memory_samples += other.memory_samples;
        self.oom = self.oom.max(other.oom);
        self.throttled = (self.throttled.0 + other.throttled.0, self.throttled.1 + other.throttled.1);
        for (own, other) in self.coverage.iter_mut().zip(&other.coverage) {
            other.days.iter().enumerate().for_each(|(day, hours)| own.mark(day, *hours));
            other.range.into_iter().for_each(|range| own.widen(range));
        }
        for (own, other) in self.points.iter_mut().zip(&other.points) {
            *own = Point { cpu: higher(own.cpu, other.cpu), memory: higher(own.memory, other.memory) };
        }
    }

    /// For cpu and for memory, without the gaps. What runs to completion has a whole day for each day that it ran.
    pub(crate) fn days(&self, is_batch: bool) -> [f64; 2] {
        self.coverage.each_ref().map(|coverage| coverage.days(is_batch))
    }

    pub(crate) fn throttled(&self) -> Option<f64> {
        (self.throttled.1 > 0).then(|| self.throttled.0 / self.throttled.1 as f64)
    }
}

fn higher(a: Option<f32>, b: Option<f32>) -> Option<f32> {
    if a < b { b } else { a }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gaps_and_nan_are_no_history() {
        let mut history = History::new(Window::days_until(14, 14 * DAY));
        for time in (1..=14 * 288).map(|step| step * STEP) {
            let is_up = time <= DAY || time > 13 * DAY;
            let memory = Some(if is_up { 1e9 } else { f64::NAN });
            history.add(&Sample { time, cpu: Some(0.1), memory, ..Sample::default() });
        }
        assert_eq!(history.days(false).map(|days| days as u32), [14, 2]);
        assert_eq!(history.memory_samples, 2 * 288);
    }
}
