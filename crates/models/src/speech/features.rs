//! What is measured in a window of samples: its spectrogram, and where there is sound.

use std::f32::consts::PI;
use std::ops::Range;

use realfft::RealFftPlanner;

use super::audio::RATE;

/// The network hears thirty seconds at a time.
pub const WINDOW: usize = 30 * RATE;
/// Twenty milliseconds: the unit of the network's timestamps and attention.
pub const TICK: usize = 320;
const FRAME: usize = 400;
const HOP: usize = 160;

/// Whisper's log-mel spectrogram of a window padded with silence: one row of `bands` for every 10 ms.
pub fn spectrogram(samples: &[f32], bands: usize) -> Vec<f32> {
    const FLOOR: f32 = -10.0;
    let fft = RealFftPlanner::new().plan_fft_forward(FRAME);
    let (mut frame, mut spectrum, mut scratch) =
        (fft.make_input_vec(), fft.make_output_vec(), fft.make_scratch_vec());
    let hann: Vec<f32> = (0..FRAME).map(|at| (PI * at as f32 / FRAME as f32).sin().powi(2)).collect();
    let filters = mel_filters(bands);
    let padded = [&[0.0; FRAME / 2], samples, &[0.0; FRAME]].concat();

    let mut rows = vec![FLOOR; WINDOW / HOP * bands];
    for (row, heard) in rows.chunks_exact_mut(bands).zip(padded.windows(FRAME).step_by(HOP)) {
        for ((slot, sample), weight) in frame.iter_mut().zip(heard).zip(&hann) {
            *slot = sample * weight;
        }
        fft.process_with_scratch(&mut frame, &mut spectrum, &mut scratch).expect("the plan made the buffers");
        for (slot, filter) in row.iter_mut().zip(&filters) {
            let power: f32 = filter.iter().map(|&(bin, weight)| spectrum[bin].norm_sqr() * weight).sum();
            *slot = power.log10().max(FLOOR);
        }
    }
    let lowest = rows.iter().copied().fold(FLOOR, f32::max) - 8.0;
    rows.iter_mut().for_each(|value| *value = (value.max(lowest) + 4.0) / 4.0);
    rows
}

/// Slaney's triangles of equal area, each as its bins and their weights.
fn mel_filters(bands: usize) -> Vec<Vec<(usize, f32)>> {
    let log_step = 6.4f32.ln() / 27.0;
    let top = 15.0 + (RATE as f32 / 2_000.0).ln() / log_step;
    let edge = |index: usize| match top * index as f32 / (bands + 1) as f32 {
        mel if mel < 15.0 => mel * 200.0 / 3.0,
        mel => 1_000.0 * (log_step * (mel - 15.0)).exp(),
    };
    let filter = |band: usize| {
        let (low, middle, high) = (edge(band), edge(band + 1), edge(band + 2));
        let weight = |bin: usize| {
            let hertz = (bin * RATE / FRAME) as f32;
            ((hertz - low) / (middle - low)).min((high - hertz) / (high - middle)) * 2.0 / (high - low)
        };
        (0..=FRAME / 2).map(|bin| (bin, weight(bin))).filter(|&(_, weight)| weight > 0.0).collect()
    };
    (0..bands).map(filter).collect()
}

/// The power in each tick of a window.
pub struct Loudness {
    ticks: Vec<f32>,
    background: f32,
}

impl Loudness {
    /// Below what 16 bits can hold.
    const INAUDIBLE: f32 = 1e-9;

    pub fn of(samples: &[f32]) -> Self {
        // Differences, so that rumble and a constant offset count for little.
        let power =
            |tick: &[f32]| tick.windows(2).map(|two| (two[1] - two[0]).powi(2)).sum::<f32>() / TICK as f32;
        let ticks: Vec<f32> = samples.chunks_exact(TICK).map(power).collect();
        let mut sorted = ticks.clone();
        sorted.sort_unstable_by(f32::total_cmp);
        Self { background: sorted.get(sorted.len() / 10).copied().unwrap_or(0.0).max(Self::INAUDIBLE), ticks }
    }

    pub fn ticks(&self) -> usize {
        self.ticks.len()
    }

    /// Where a tenth of a second first rises above the background. Silence, hiss and hum never do.
    pub fn first_sound(&self) -> Option<usize> {
        self.ticks.windows(5).position(|tenth| tenth.iter().sum::<f32>() / 5.0 > 1.5 * self.background)
    }

    /// The tick with the quietest tenth of a second around it.
    pub fn quietest(&self, ticks: impl Iterator<Item = usize>) -> Option<usize> {
        let around = |tick: &usize| self.ticks.iter().skip(tick.saturating_sub(2)).take(5).sum::<f32>();
        ticks.min_by(|a, b| around(a).total_cmp(&around(b)))
    }

    pub fn loud(&self, span: Range<usize>) -> impl Iterator<Item = usize> {
        span.filter(|tick| self.ticks.get(*tick).is_some_and(|power| *power > 3.0 * self.background))
    }

    /// Narrows a word's span to its longest stretch of sound, if it holds a pause.
    pub fn without_pauses(&self, span: Range<usize>) -> Range<usize> {
        const PAUSE: usize = 10;
        let loud: Vec<usize> = self.loud(span.clone()).collect();
        let longest = loud.chunk_by(|a, b| b - a <= PAUSE).max_by_key(|stretch| stretch.len());
        let Some((&first, &last)) = longest.and_then(|stretch| stretch.first().zip(stretch.last())) else {
            return span;
        };
        let start = if first - span.start >= PAUSE { first } else { span.start };
        start..if span.end - last > PAUSE { last + 1 } else { span.end }
    }
}
