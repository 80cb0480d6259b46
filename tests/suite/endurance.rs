//! Long runs, sudden ends, and inputs past the limits. `DIORAMA_SAVES` says how many saves a soak makes.

use std::fs;
use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::common::*;
use crate::display::wait_until;
use crate::driver::Window;

/// A scene whose picture has `shade` of red in the middle, and whose model and image are also new each time.
fn version(shade: u8) -> String {
    let rest = format!(
        r#"(model: "m.obj", texture: "t.png", scale: 0.1, position: (0.8, 0.8, 0), repeat: Line(count: {}, step: -0.01))"#,
        1 + shade % 9
    );
    format!(
        r##"({FROM_ABOVE} entities: [(model: "cube", material: (unlit: true, color: "#{shade:02x}0000")), {rest}])"##
    )
}

/// Makes the save with this number, as one or another editor would.
fn save(folder: &Folder, number: usize, text: &str) {
    let (scene, other) = (folder.path("p/scene.ron"), folder.path("p/scene.ron~"));
    let done = match number % 5 {
        0 => fs::write(&scene, text),
        1 => fs::write(&other, text).and_then(|()| fs::rename(&other, &scene)),
        2 => fs::rename(&scene, &other).and_then(|()| fs::write(&scene, text)).and_then(|()| fs::remove_file(&other)),
        3 => fs::remove_file(&scene).and_then(|()| fs::write(&scene, text)),
        _ => fs::write(&scene, &text[..text.len() / 2]).and_then(|()| fs::write(&scene, text)),
    };
    done.unwrap();
}

fn swap_assets(folder: &Folder, number: usize) {
    folder.write("p/t.png", png_of(128, 128, |x, _| [x as u8, number as u8, (number >> 8) as u8, 255]));
    folder.write("p/m.obj", format!("{SQUARE}v {number} 0 0\n"));
}

/// Good, broken, half-written and asset-swapping saves, which end in a good one.
fn round(folder: &Folder, round: usize, mut after_each: impl FnMut()) -> u8 {
    for number in round * 7..(round + 1) * 7 {
        let text = version((number % 251) as u8);
        match number % 7 {
            1 => save(folder, number, &text.replace("model", "modle")),
            2 | 5 => swap_assets(folder, number),
            3 => save(folder, number, &text[..number % text.len()]),
            4 => save(folder, number, &text.replace("m.obj", &format!("gone{number}/m.obj"))),
            _ => save(folder, number, &text),
        }
        after_each();
    }
    ((round * 7 + 6) % 251) as u8
}

fn rounds() -> usize {
    std::env::var("DIORAMA_SAVES").map_or(210, |saves| saves.parse::<usize>().unwrap()).div_ceil(7)
}

fn project() -> Folder {
    let folder = Folder::new();
    swap_assets(folder.write("p/scene.ron", version(255)), 0);
    folder
}

#[test]
fn a_window_stays_level_through_a_soak() {
    let folder = project();
    let window = Window::open(&folder, &["p/scene.ron"]);
    window.wait_for((100, 75), RED);
    let process = format!("/proc/{}", window.process.0.id());
    let levels = || {
        window.still();
        let status = fs::read_to_string(format!("{process}/status")).unwrap();
        let figure = |name: &str| {
            status.split(name).nth(1).unwrap().split_whitespace().next().unwrap().parse::<usize>().unwrap()
        };
        let open = fs::read_dir(format!("{process}/fdinfo"))
            .unwrap()
            .map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap_or_default());
        let open: Vec<String> = open.collect();
        (figure("VmRSS:") / 1024, [figure("Threads:"), open.len(), open.concat().matches("inotify wd").count()])
    };
    let mut warm = None;
    for number in 0..rounds() {
        let shade = round(&folder, number, || std::thread::sleep(Duration::from_millis(number as u64 % 4 * 5)));
        window.wait_for((100, 75), [shade, 0, 0, 255]);
        warm = warm.or_else(|| (number == 15).then(levels));
    }
    let (warm, last) = (warm.unwrap(), levels());
    println!("MiB, and threads, descriptors and watches: {warm:?} once warm, {last:?} at the end");
    assert!(last.1 == warm.1 && last.0 < warm.0 + 24);
}

#[test]
fn assets_and_gpu_objects_stay_level_through_a_soak() {
    let folder = project();
    let mut scene = folder.load("p/scene.ron");
    for number in 0..rounds() {
        round(&folder, number, || drop((scene.reload(), scene.render(16, 16).unwrap())));
        assert_eq!((scene.work().assets_held, scene.work().gpu_copies), (2, 3));
    }
}

#[test]
fn it_recovers_from_shrinking_to_nothing_a_swapped_folder_and_a_silent_watcher() {
    let folder = project();
    let window = Window::open(&folder, &["p/scene.ron"]);
    window.wait_for((100, 75), RED);
    window.xdotool("windowsize --sync %1 1 1 windowunmap --sync %1 windowmap --sync %1 windowsize --sync %1 200 150");
    window.wait_for((100, 75), RED);

    let git = |words: &str| {
        let mut git = Command::new("git");
        git.args(["-c", "user.name=a", "-c", "user.email=a@example.com", "-c", "commit.gpgsign=false"])
            .args(words.split(' '));
        assert!(git.current_dir(folder.path("")).output().unwrap().status.success(), "git {words}");
    };
    [
        "init -b first",
        "add p",
        "commit -m first",
        "checkout -b none",
        "rm -r p",
        "commit -m none",
        "checkout -b second",
    ]
    .into_iter()
    .for_each(git);
    swap_assets(folder.write("p/scene.ron", version(100)), 1);
    ["add p", "commit -m second"].into_iter().for_each(git);
    for (branch, shade) in [("first", 255), ("second", 100), ("first", 255)] {
        ["checkout none", &format!("checkout {branch}")].into_iter().for_each(git);
        window.wait_for((100, 75), [shade, 0, 0, 255]);
    }

    // A write through a name in another folder raises no event in this one.
    let other = Folder::new();
    fs::hard_link(folder.path("p/scene.ron"), other.path("same.ron")).unwrap();
    window.still();
    other.write("same.ron", version(50));
    window.wait_for((100, 75), [50, 0, 0, 255]);
}

#[test]
fn a_kill_at_the_first_sign_of_writing_leaves_the_old_file_or_the_new() {
    let folder = Folder::new();
    let untidy = format!("(entities:[{}])", "(model:\"cube\"),".repeat(20_000));
    let commands: [(&[&str], &str); 3] = [
        (&["fmt", "scene.ron"], "scene.ron"),
        (&["export", "scene.ron", "-o", "out.glb"], "out.glb"),
        (&["render", "small.ron", "-o", "out.png", "--size", "900x900"], "out.png"),
    ];
    for (arguments, name) in commands {
        folder.write("scene.ron", &untidy).write("small.ron", "()");
        assert!(folder.run(arguments).status.success());
        let new = fs::read(folder.path(name)).unwrap();
        for _ in 0..3 {
            let bytes = || {
                fs::read_dir(folder.path(""))
                    .unwrap()
                    .filter_map(|entry| entry.ok()?.metadata().ok())
                    .map(|own| own.len())
                    .sum::<u64>()
            };
            let (before, mut process) = (
                folder.write(name, &untidy).path(name),
                folder.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap(),
            );
            let at_start = bytes();
            while bytes() == at_start && process.try_wait().unwrap().is_none() {}
            drop((process.kill(), process.wait()));
            assert!([untidy.as_bytes(), &new].contains(&&fs::read(before).unwrap()[..]), "{name}");
        }
    }
}

#[test]
fn ctrl_c_ends_a_long_render_and_leaves_only_whole_pictures() {
    let folder = Folder::new();
    let arguments = ["render", "scene.ron", "-o", "out.png", "--size", "64x64", "--frames", "9000"];
    // Tests that are run in the background inherit a shell's deafness to the signal.
    let mut command = Command::new("env");
    command.args(["--default-signal=INT", env!("CARGO_BIN_EXE_diorama")]).args(arguments).stderr(Stdio::piped());
    let process =
        command.env("NODEVICE_SELECT", "1").current_dir(folder.write("scene.ron", "()").path("")).spawn().unwrap();
    wait_until("a picture is written", || folder.path("out-0001.png").exists());
    assert!(Command::new("sh").args(["-c", &format!("kill -INT {}", process.id())]).status().unwrap().success());
    let output = process.wait_with_output().unwrap();
    assert!(!output.status.success() && output.stderr.is_empty(), "{}", stderr(&output));
    let paths = fs::read_dir(folder.path("")).unwrap().map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|own| own == "png")) {
        assert_eq!(diorama::image::open(path).unwrap().width(), 64);
    }
}

#[test]
fn a_closed_pipe_ends_it_quietly() {
    let folder = Folder::new();
    folder.write("scene.ron", r#"(entities: [(model: "cube", repeat: Grid(count: 100))])"#);
    for arguments in [&["inspect", "scene.ron"][..], &["completions", "bash"]] {
        let mut process = folder.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        process.stdout.take().unwrap().read_exact(&mut [0; 8]).unwrap();
        let output = process.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{}", stderr(&output));
    }
}

#[test]
fn what_claims_too_much_or_never_ends_is_refused_unread() {
    let folder = Folder::new();
    let mut huge = Vec::new();
    huge.extend(
        b"BM\0\0\0\0\0\0\0\0\x36\0\0\0\x28\0\0\0"
            .iter()
            .chain(&[60_000u32.to_le_bytes(); 2].concat())
            .chain(b"\x01\0\x18\0")
            .chain(&[0; 24]),
    );
    folder.write("huge.bmp", huge);
    fs::File::create(folder.path("huge.obj")).unwrap().set_len(3 << 30).unwrap();
    assert!(Command::new("mkfifo").arg(folder.path("pipe.obj")).status().unwrap().success());
    let cases = [
        (r#"model: "cube", texture: "huge.bmp""#, "60000 × 60000 pixels"),
        (r#"model: "huge.obj""#, "limit of 2 GiB"),
        (r#"model: "pipe.obj""#, "not an ordinary file"),
        (r#"scene: "/dev/zero""#, "not an ordinary file"),
    ];
    for (fields, cause) in cases {
        folder
            .write("scene.ron", format!("(entities: [({fields})])"))
            .assert_problem("scene.ron", &["scene.ron:1", cause]);
    }
}
