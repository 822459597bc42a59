//! Streams an audio file as 16 kHz mono samples.

use std::fs::File;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use homeport_core::{Error, Result};
use rubato::audioadapter_buffers::direct::InterleavedSlice;
use rubato::{Fft, FixedSync, Resampler};
use symphonia::core::codecs::audio::AudioDecoder;
use symphonia::core::errors::Error as Fault;
use symphonia::core::formats::FormatReader;
use symphonia::core::formats::probe::Hint;
use symphonia::core::io::MediaSourceStream;

pub const RATE: usize = 16_000;
const SOURCE_RATES: std::ops::RangeInclusive<usize> = 4_000..=384_000;

pub struct Audio {
    container: Box<dyn FormatReader>,
    decoder: Box<dyn AudioDecoder>,
    track: u32,
    /// As the file declares it.
    pub seconds: Option<f64>,
    converter: Option<Converter>,
    interleaved: Vec<f32>,
    packets: usize,
    damaged_packets: usize,
    ended: bool,
}

/// `None` if the file cannot be decoded or does not say.
pub fn duration_seconds(path: &Path) -> Option<f64> {
    Audio::open(path).ok()?.seconds
}

impl Audio {
    pub fn open(path: &Path) -> Result<Self> {
        // No path in the message: a file's name may be its title.
        let file = File::open(path).map_err(|cause| unreadable(&cause))?;
        guarded(|| {
            let stream = MediaSourceStream::new(Box::new(file), Default::default());
            let probe = symphonia::default::get_probe();
            let container =
                probe.probe(&Hint::new(), stream, Default::default(), Default::default()).map_err(explain)?;
            // A .qta file also has a spatial track, in a codec that only Apple reads.
            let readable = container.tracks().iter().find_map(|track| {
                let codec = track.codec_params.as_ref()?.audio()?;
                let decoder = symphonia::default::get_codecs().make_audio_decoder(codec, &Default::default());
                let seconds = track.num_frames.zip(codec.sample_rate);
                let seconds = seconds.map(|(frames, rate)| frames as f64 / f64::from(rate));
                Some((track.id, decoder.ok()?, seconds.filter(|seconds| seconds.is_normal())))
            });
            let (track, decoder, seconds) = readable.ok_or_else(|| {
                Error::invalid(
                    "The recording has no audio in a format that Homeport decodes. Convert it to AAC, MP3 or WAV.",
                )
            })?;
            Ok(Self {
                container,
                decoder,
                track,
                seconds,
                converter: None,
                interleaved: Vec::new(),
                packets: 0,
                damaged_packets: 0,
                ended: false,
            })
        })
    }

    /// Appends until `samples` holds at least `wanted`, or the audio ends.
    pub fn fill(&mut self, samples: &mut Vec<f32>, wanted: usize) -> Result<()> {
        guarded(|| {
            while samples.len() < wanted && !self.ended {
                self.read_packet(samples)?;
            }
            Ok(())
        })
    }

    fn read_packet(&mut self, samples: &mut Vec<f32>) -> Result<()> {
        let packet = match self.container.next_packet() {
            Ok(Some(packet)) if packet.track_id == self.track => packet,
            Ok(Some(_)) => return Ok(()),
            Ok(None) => return self.end(samples),
            // A file written as a stream declares no length, and simply stops.
            Err(Fault::IoError(cause))
                if cause.kind() == io::ErrorKind::UnexpectedEof && self.seconds.is_none() =>
            {
                return self.end(samples);
            }
            Err(fault) => return Err(explain(fault)),
        };
        self.packets += 1;
        match self.decoder.decode(&packet) {
            Ok(decoded) => {
                let (rate, channels) = (decoded.spec().rate() as usize, decoded.num_planes().max(1));
                decoded.copy_to_vec_interleaved(&mut self.interleaved);
                if self.converter.as_ref().is_none_or(|converter| converter.rate != rate) {
                    let former = self.converter.replace(Converter::new(rate, channels)?);
                    former.map_or(Ok(()), |former| former.finish(samples))?;
                }
                self.converter.iter_mut().for_each(|converter| converter.channels = channels);
            }
            // Silence as long as the packet before keeps later words at their times.
            Err(Fault::DecodeError(_) | Fault::IoError(_)) => {
                self.damaged_packets += 1;
                self.interleaved.fill(0.0);
            }
            Err(fault) => return Err(explain(fault)),
        }
        self.converter.as_mut().map_or(Ok(()), |converter| converter.push(&self.interleaved, samples))
    }

    fn end(&mut self, samples: &mut Vec<f32>) -> Result<()> {
        self.ended = true;
        if self.damaged_packets * 10 > self.packets {
            return Err(damaged());
        }
        self.converter.take().map_or(Ok(()), |converter| converter.finish(samples))
    }
}

/// Mixes down and resamples.
struct Converter {
    rate: usize,
    channels: usize,
    resampler: Option<Fft<f32>>,
    waiting: Vec<f32>,
    /// What is left of the resampler's delay.
    to_drop: usize,
}

impl Converter {
    fn new(rate: usize, channels: usize) -> Result<Self> {
        if !SOURCE_RATES.contains(&rate) {
            return Err(Error::invalid(format!(
                "The recording's sample rate, {rate} Hz, is not between 4 and 384 kHz. Convert it to 48 kHz."
            )));
        }
        let resampler = (rate != RATE).then(|| Fft::new(rate, RATE, 1_024, 1, FixedSync::Both));
        let resampler = resampler.transpose().map_err(|_| damaged())?;
        let to_drop = resampler.as_ref().map_or(0, Resampler::output_delay);
        Ok(Self { rate, channels, resampler, waiting: Vec::new(), to_drop })
    }

    fn push(&mut self, interleaved: &[f32], samples: &mut Vec<f32>) -> Result<()> {
        let mono = interleaved.chunks_exact(self.channels).map(|frame| {
            let mean = frame.iter().sum::<f32>() / frame.len() as f32;
            if mean.is_nan() { 0.0 } else { mean.clamp(-4.0, 4.0) }
        });
        let Some(resampler) = &mut self.resampler else {
            samples.extend(mono);
            return Ok(());
        };
        self.waiting.extend(mono);
        let (taken, given) = (resampler.input_frames_next(), resampler.output_frames_next());
        for chunk in self.waiting.chunks_exact(taken) {
            let start = samples.len();
            samples.resize(start + given, 0.0);
            let input = InterleavedSlice::new(chunk, 1, taken).map_err(|_| damaged())?;
            let mut output =
                InterleavedSlice::new_mut(&mut samples[start..], 1, given).map_err(|_| damaged())?;
            resampler.process_into_buffer(&input, &mut output, None).map_err(|_| damaged())?;
            self.to_drop -= samples.drain(start..start + self.to_drop.min(given)).len();
        }
        self.waiting.drain(..self.waiting.len() / taken * taken);
        Ok(())
    }

    fn finish(mut self, samples: &mut Vec<f32>) -> Result<()> {
        let Some(resampler) = &self.resampler else { return Ok(()) };
        let end =
            samples.len() + self.waiting.len() * RATE / self.rate + resampler.output_delay() - self.to_drop;
        self.push(&vec![0.0; 2 * resampler.input_frames_next() * self.channels], samples)?;
        samples.truncate(end);
        Ok(())
    }
}

/// The decoders are not ours, and some of them panic on a damaged file.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(damaged()))
}

fn explain(fault: Fault) -> Error {
    match fault {
        Fault::IoError(cause) if cause.raw_os_error().is_some() => unreadable(&cause),
        _ => damaged(),
    }
}

fn unreadable(cause: &io::Error) -> Error {
    Error::unavailable(format!("Cannot read the recording: {cause}. Check the file and its permissions."))
}

fn damaged() -> Error {
    Error::invalid(
        "The recording is cut short, damaged or not audio. If it is still being recorded or copied, wait; \
         otherwise export it again.",
    )
}
