//! Reading models, and what they decode.

use super::published;
use crate::binary::Scratch;
use crate::fuzz::damaged;
use crate::support::{cpu, devices, fixture, rng, setting};
use karel_gpu::latent::Model;
use rand::RngExt;
use serde_json::Value;

pub fn rows(name: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(published(name)).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn numbers(array: &Value) -> Vec<f32> {
    serde_json::from_value(array.clone()).unwrap()
}

#[test]
#[ignore = "needs the published checkpoints"]
fn outside_data_published_checkpoints_decode_every_line_on_every_device() {
    for (file, outputs) in [
        ("leaps_vae_128", "leaps_vae_128"),
        ("leaps_64", "leaps_64"),
        ("leaps_64_legacy", "leaps_64"),
    ] {
        let path = published(&format!("{file}.ptp"));
        let decodes = rows(&format!("{outputs}.decode.jsonl"));
        let vectors: Vec<f32> = decodes.iter().flat_map(|row| numbers(&row["z"])).collect();
        // Through our own format, which must lose nothing.
        let (folder, original) = (Scratch::new(), Model::read(&path).unwrap());
        original.write(&folder.path("model")).unwrap();
        let model = Model::read(&folder.path("model")).unwrap();
        assert_eq!(model.reference().sha256, original.reference().sha256);

        for device in devices() {
            let decoder = model.decoder(&device).unwrap();
            let decoded = decoder.decode(&vectors).unwrap();
            assert_eq!((decoded.len(), decoder.is_on_gpu()), (300, device.is_gpu()));
            for (row, ours) in decodes.iter().zip(decoded) {
                assert_eq!(
                    (&row["program"], &row["valid"]),
                    (&ours.text.as_str().into(), &ours.program.is_some().into())
                );
                assert_eq!(ours.program, ours.text.parse().ok());
            }
        }
    }
}

#[test]
fn a_vectors_program_is_the_same_in_any_batch_and_on_any_device() {
    let rng = &mut rng(3);
    for model in [
        Model::built_in(),
        Model::wide(),
        Model::read(&fixture("training-v1/model.safetensors")).unwrap(),
    ] {
        let dimensions = model.architecture().dimensions;
        let vectors: Vec<f32> =
            (0..101 * dimensions).map(|_| rng.random_range(-2.0..2.0)).collect();
        let alone = model.decoder(&cpu()).unwrap();
        let expected: Vec<_> =
            vectors.chunks(dimensions).flat_map(|vector| alone.decode(vector).unwrap()).collect();
        for device in devices() {
            let decoder = model.decoder(&device).unwrap();
            assert!(decoder.decode(&vectors).unwrap() == expected, "{device}");
            assert_eq!(decoder.decode(&vec![f32::MAX; dimensions]).unwrap().len(), 1);
            assert!(decoder.decode(&[]).unwrap().is_empty() && decoder.decode(&[0.0]).is_err());
        }
    }
}

/// A file in PyTorch's older format whose tensors all lie at the start of one storage of 0.01s.
pub fn pytorch(tensors: &[(&str, &[u32])], elements: u64) -> Vec<u8> {
    let text =
        |text: &str| [&[b'X'][..], &(text.len() as u32).to_le_bytes(), text.as_bytes()].concat();
    let tuple = |numbers: &[u32]| {
        let items = numbers.iter().flat_map(|number| [&[b'J'][..], &number.to_le_bytes()].concat());
        [b'('].into_iter().chain(items).chain([b't']).collect::<Vec<u8>>()
    };
    let mut bytes =
        b"\x80\x02\x8a\x0al\xfc\x9cF\xf9 j\xa8P\x19.\x80\x02M\xe9\x03.\x80\x02}.\x80\x02}("
            .to_vec();
    for (name, shape) in tensors {
        let storage =
            [&b"("[..], &text("storage"), b"ctorch\nFloatStorage\n", &text("0"), b"tQ"].concat();
        let arguments =
            [&b"("[..], &storage, b"K\0", &tuple(shape), &tuple(&vec![0; shape.len()]), b"t"]
                .concat();
        bytes.extend(
            [&text(name)[..], b"ctorch._utils\n_rebuild_tensor_v2\n", &arguments, b"R"].concat(),
        );
    }
    bytes.extend([&b"u.\x80\x02]"[..], &text("0"), b"a.", &elements.to_le_bytes()].concat());
    [bytes, 0.01f32.to_le_bytes().repeat(elements as usize)].concat()
}

/// Encoder and decoder of LEAPS, or of HPRL if `width` is not `d`. All its logits tie, so it writes
/// the lowest token that is allowed: `m)` at once, which is no program.
pub fn uniform_model(d: u32, width: u32, elements: u64) -> Vec<u8> {
    let v = if width == d { 51 } else { 35 };
    let mut layers = vec![
        ("_enc_mu", [d, d]),
        ("_enc_log_sigma", [d, d]),
        ("decoder.token_output_layer.0", [width, 2 * width + v]),
        ("decoder.token_output_layer.2", [v, width]),
    ];
    layers.extend(
        [("encoder.fc", [d, width]), ("decoder.fc", [width, d])].iter().filter(|_| width != d),
    );
    let mut tensors = Vec::new();
    for (name, shape) in layers {
        tensors.extend([
            (format!("vae.{name}.weight"), shape.to_vec()),
            (format!("vae.{name}.bias"), vec![shape[0]]),
        ]);
    }
    for (half, inputs) in [("encoder", v), ("decoder", v + width)] {
        tensors.push((format!("vae.{half}.token_encoder.weight"), vec![v, v]));
        for (side, columns) in [("ih", inputs), ("hh", width)] {
            tensors.push((format!("vae.{half}.gru.weight_{side}_l0"), vec![3 * width, columns]));
            tensors.push((format!("vae.{half}.gru.bias_{side}_l0"), vec![3 * width]));
        }
    }
    pytorch(
        &tensors.iter().map(|(name, shape)| (&name[..], &shape[..])).collect::<Vec<_>>(),
        elements,
    )
}

fn read(bytes: &[u8]) -> Result<Model, String> {
    let folder = Scratch::new();
    folder.write("model", bytes);
    Model::read(&folder.path("model")).map_err(|error| error.to_string())
}

fn replaced(bytes: &[u8], old: &str, new: &str) -> Vec<u8> {
    let at = bytes.windows(old.len()).position(|window| window == old.as_bytes()).unwrap();
    [&bytes[..at], new.as_bytes(), &bytes[at + old.len()..]].concat()
}

#[test]
fn pytorch_files_of_any_size_and_of_hprl_open() {
    let hprl = read(&uniform_model(3, 5, 4000)).unwrap();
    let shape = hprl.architecture();
    assert_eq!(
        (shape.dimensions, shape.compressed_from, shape.tanh, shape.steps),
        (3, Some(5), true, 40)
    );
    for d in [1, 33, 256, 300] {
        for device in devices() {
            let decoder = read(&uniform_model(d, d, 1 << 19)).unwrap().decoder(&device).unwrap();
            let decoded = &decoder.decode(&vec![0.5; d as usize]).unwrap()[0];
            assert_eq!((&decoded.text[..], &decoded.program), ("DEF run m( m)", &None));
        }
    }
}

#[test]
fn a_legacy_file_of_protocol_4_opens() {
    let old = uniform_model(4, 4, 4000);
    let framed = [&b"\x80\x04\x95\x0d\0\0\0\0\0\0\0"[..], &old[2..]].concat();
    assert_eq!(read(&framed).unwrap().reference().sha256, read(&old).unwrap().reference().sha256);
}

#[test]
fn a_big_endian_zip_is_refused_by_name() {
    for (order, message) in [("big", "big-endian"), ("little", "no data.pkl")] {
        let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
        zip.start_file("archive/byteorder", zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut zip, order.as_bytes()).unwrap();
        assert!(read(&zip.finish().unwrap().into_inner()).unwrap_err().contains(message));
    }
}

#[test]
fn a_bad_file_gets_a_message_that_names_the_cause() {
    let (legacy, native) = (
        uniform_model(4, 4, 4000),
        std::fs::read(fixture("training-v1/model.safetensors")).unwrap(),
    );
    let with_nan = [&native[..native.len() - 4], &f32::NAN.to_le_bytes()].concat();
    let cases = [
        (b"PK\x03\x04 the start of an archive".to_vec(), "truncated"),
        (legacy[..legacy.len() - 1].to_vec(), "truncated"),
        (legacy[..200].to_vec(), "truncated"),
        (native[..native.len() - 1].to_vec(), "truncated"),
        (b"DEF run m( move m)".to_vec(), "neither a safetensors nor a PyTorch file"),
        (pytorch(&[("conv1.weight", &[2, 2])], 4), "is it a VAE of LEAPS"),
        (
            replaced(&legacy, "decoder.gru.bias_hh", "decoder.gru.BIAS_hh"),
            "`vae.decoder.gru.bias_hh_l0` is missing",
        ),
        (
            replaced(&legacy, "ctorch._utils\n_rebuild_tensor_v2", "cos\nsystem"),
            "Python's `os.system`",
        ),
        (uniform_model(2000, 2000, 4000), "which its data cannot fill"),
        (uniform_model(1 << 28, 1 << 28, 4), "must be from 1 to 2048"),
        (replaced(&native, r#"\"dimensions\":4"#, r#"\"dimensions\":5"#), "has the shape"),
        (
            replaced(&native, r#"\"format_version\":1"#, r#"\"format_version\":2"#),
            "model in format version 2",
        ),
        (replaced(&native, "karel-gpu model", "someone's model"), "not karel-gpu's"),
        (
            std::fs::read(fixture("training-v1/checkpoint.safetensors")).unwrap(),
            "training checkpoint",
        ),
        (with_nan, "holds NaN"),
    ];
    for (bytes, message) in cases {
        let error = read(&bytes).unwrap_err();
        assert!(error.contains(message), "{message}: {error}");
    }
}

#[test]
fn no_damage_makes_the_readers_of_models_and_data_sets_panic() {
    let native = std::fs::read(fixture("training-v1/model.safetensors")).unwrap();
    let (models, rng) = ([uniform_model(2, 3, 1225), native], &mut rng(4));
    let (data, folder) = ([std::fs::read(fixture("dataset-v1.jsonl")).unwrap()], Scratch::new());
    let mut refused = 0;
    for _ in 0..setting("KAREL_FUZZ_ROUNDS", 20_000) / 20 {
        folder.write("model", damaged(&models, rng));
        match Model::read(&folder.path("model")) {
            Ok(model) => drop(
                model.decoder(&cpu()).unwrap().decode(&vec![0.0; model.architecture().dimensions]),
            ),
            Err(_) => refused += 1,
        }
        folder.write("data", damaged(&data, rng));
        refused += usize::from(karel_gpu::latent::Dataset::read(&folder.path("data")).is_err());
    }
    assert!(refused > 0);
}
