//! The thread that loads the scene, and loads it again whenever a file that it read changes. It also
//! writes the window's edits, so that they and the loads take turns.
//!
//! Events are only hints of when to look. A slow poll stands behind them, and content is the truth.

use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use foldhash::{HashMap, HashSet};
use notify::event::{AccessKind, AccessMode, ModifyKind, RenameMode};
use notify::{Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

use super::terminal;
use crate::diagnostic::Diagnostic;
use crate::editor::{EditCommand, EditResult, WriteBack};
use crate::files::{has_extension, or_here};
use crate::runner::SharedLoader;
use crate::scene::Window;

const POLL: Duration = Duration::from_secs(1);

/// With more files than this the poll slows down, so that a still scene stays idle.
const FILES_A_SECOND: usize = 1000;

/// How long a file that has been touched must lie still if nothing says that its save is complete.
/// Linux does say so, and this then only covers a file that is removed for good or held open.
const SETTLE: Duration = Duration::from_millis(if cfg!(target_os = "linux") { 400 } else { 50 });

/// How long an asset that is being written must lie still if nothing says that it is complete. A script may
/// think for a while between writes, and half an OBJ is a sound one.
const ASSET_SETTLE: Duration = Duration::from_millis(if cfg!(target_os = "linux") { 10_000 } else { 250 });

pub enum LoaderEvent {
    Loading,
    Window(Window),
    Loaded(Vec<Diagnostic>),
    Edited(EditResult),
}

enum LoaderMessage {
    Event(Event),
    /// With a sender that is dropped once it is done.
    Edit(EditCommand, Sender<()>),
    Stop,
}

/// The thread ends when this is dropped.
pub struct LoaderThread {
    signals: Sender<LoaderMessage>,
    /// Absent until there has been an edit to wait for.
    edits_end: Option<Receiver<()>>,
}

impl LoaderThread {
    pub fn edit(&mut self, request: EditCommand) {
        let (pending, ended) = mpsc::channel();
        self.edits_end = Some(ended);
        let _ = self.signals.send(LoaderMessage::Edit(request, pending));
    }
}

impl Drop for LoaderThread {
    fn drop(&mut self) {
        let _ = self.signals.send(LoaderMessage::Stop);
        // What was done just before the window closed must still reach the file.
        let _ = self.edits_end.as_ref().map(Receiver::recv);
    }
}

pub fn spawn(loader: SharedLoader, tell: impl Fn(LoaderEvent) + Send + 'static) -> LoaderThread {
    let (sender, signals) = mpsc::channel();
    let events = sender.clone();
    std::thread::spawn(move || {
        let progress = loader.lock().renderables.registry.progress.clone();
        let (mut folders, home, mut write_back) = (None, std::env::current_dir(), WriteBack::default());
        loop {
            tell(LoaderEvent::Loading);
            let on_window = |window: &Window| tell(LoaderEvent::Window(window.clone()));
            tell(LoaderEvent::Loaded(terminal::while_loading(&progress, || loader.lock().reload(on_window))));
            let folders = folders.get_or_insert_with(|| FolderWatcher::new(events.clone()));
            let watched = loader.lock().files.watched();
            // A save between the load and the start of its folder's watch raised no event.
            let mut may_have_missed = folders.follow(&watched);
            loop {
                match (!std::mem::take(&mut may_have_missed)).then(|| folders.wait(&signals)).flatten() {
                    Some(LoaderMessage::Edit(request, _pending)) => {
                        tell(LoaderEvent::Edited(write_back.act(&mut loader.lock(), &request)));
                        break;
                    }
                    Some(_) => return write_back.late_writes.carry_over(),
                    None => write_back.late_writes.carry_over(),
                }
                // If the working directory has been deleted and made again, relative paths mean the new one.
                if let (Err(_), Ok(home)) = (std::env::current_dir(), &home) {
                    folders.rearranged |= std::env::set_current_dir(home).is_ok();
                }
                loader.lock().files.being_written = folders.being_written(&watched);
                if loader.lock().files.changed() {
                    break;
                }
                may_have_missed = std::mem::take(&mut folders.rearranged) && folders.follow(&watched);
            }
        }
    });
    LoaderThread { signals: sender, edits_end: None }
}

/// A watch on a file dies when an editor saves by rename, so it is folders that are watched.
struct FolderWatcher {
    /// Absent if the system has none to give, which leaves the poll.
    watcher: Option<RecommendedWatcher>,
    folders: HashSet<PathBuf>,
    files: HashSet<PathBuf>,
    /// Assets that have been written to but not closed, each with the time at which it is read even so.
    open_assets: HashMap<PathBuf, Instant>,
    /// A folder has come or gone since the watches were set.
    rearranged: bool,
}

impl FolderWatcher {
    fn new(events: Sender<LoaderMessage>) -> Self {
        // Opening is left out, or each of our own reads would raise an event.
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        let forward =
            move |event: notify::Result<Event>| drop(events.send(LoaderMessage::Event(event.unwrap_or_default())));
        Self {
            watcher: RecommendedWatcher::new(forward, config).ok(),
            folders: HashSet::default(),
            files: HashSet::default(),
            open_assets: HashMap::default(),
            rearranged: false,
        }
    }

    /// Watches the folder of each path, and of what it links to; for one that is missing, the
    /// nearest that exists. Returns whether any watch is new.
    fn follow(&mut self, paths: &[PathBuf]) -> bool {
        let mut real_folders = HashMap::default();
        let mut locate = |path: &Path| {
            path.ancestors().zip(path.ancestors().skip(1)).find_map(|(inner, folder)| {
                let real: &Option<PathBuf> =
                    real_folders.entry(folder.to_owned()).or_insert_with(|| or_here(folder).canonicalize().ok());
                Some(real.as_ref()?.join(inner.file_name()?))
            })
        };
        let targets = paths.iter().filter_map(|path| {
            let next = path.read_link().ok()?;
            Some(path.canonicalize().unwrap_or_else(|_| path.with_file_name("").join(next)))
        });
        self.files = paths.iter().cloned().chain(targets).filter_map(|path| locate(&path)).collect();
        let wanted: HashSet<PathBuf> = self.files.iter().filter_map(|file| Some(file.parent()?.to_owned())).collect();
        let Some(watcher) = &mut self.watcher else { return false };
        for folder in self.folders.extract_if(|folder| !wanted.contains(folder)) {
            // It fails for a folder that has gone, whose watch went with it.
            let _ = watcher.unwatch(&folder);
        }
        let new: Vec<PathBuf> = wanted.difference(&self.folders).cloned().collect();
        let before = self.folders.len();
        self.folders
            .extend(new.into_iter().filter(|folder| watcher.watch(folder, RecursiveMode::NonRecursive).is_ok()));
        self.folders.len() > before
    }

    /// Those of `paths` that lead to an asset which is still open.
    fn being_written(&mut self, paths: &[PathBuf]) -> HashSet<PathBuf> {
        self.open_assets.retain(|_, until| *until > Instant::now());
        if self.open_assets.is_empty() {
            return HashSet::default();
        }
        let is_open = |path: &&PathBuf| path.canonicalize().is_ok_and(|real| self.open_assets.contains_key(&real));
        paths.iter().filter(is_open).cloned().collect()
    }

    /// Waits until it is worth looking at the files. Any other signal than an event ends that, and is returned.
    fn wait(&mut self, signals: &Receiver<LoaderMessage>) -> Option<LoaderMessage> {
        // The files of ours whose save has begun but not ended. Reading one now would find half of it.
        let mut unfinished: HashSet<PathBuf> = HashSet::default();
        let mut deadline = Instant::now() + POLL * (1 + self.files.len() / FILES_A_SECOND) as u32;
        loop {
            deadline = self.open_assets.values().copied().fold(deadline, Instant::min);
            let event = match signals.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(LoaderMessage::Event(event)) => event,
                Err(RecvTimeoutError::Timeout) => return None,
                other => return Some(other.unwrap_or(LoaderMessage::Stop)),
            };
            let (is_complete, is_underway) = match event.kind {
                EventKind::Access(AccessKind::Close(AccessMode::Write))
                | EventKind::Modify(ModifyKind::Name(RenameMode::To)) => (true, false),
                EventKind::Modify(ModifyKind::Metadata(_) | ModifyKind::Name(RenameMode::Both))
                | EventKind::Access(_) => (false, false),
                EventKind::Any | EventKind::Other => (true, false),
                _ => (false, true),
            };
            let is_write = matches!(event.kind, EventKind::Modify(ModifyKind::Data(_) | ModifyKind::Any));
            let mut worth_a_look = is_complete;
            for path in event.paths {
                // A folder that is removed takes its watch with it.
                let is_ours = self.files.contains(&path);
                let is_folder = (is_underway || is_complete) && self.folders.remove(&path) | (is_ours && path.is_dir());
                self.rearranged |= is_folder;
                if is_complete || is_folder && path.is_dir() {
                    unfinished.remove(&path);
                    self.open_assets.remove(&path);
                    worth_a_look = true;
                } else if is_ours && is_write && !has_extension(&path, &["ron"]) {
                    unfinished.remove(&path);
                    self.open_assets.insert(path, Instant::now() + ASSET_SETTLE);
                } else if is_underway && (is_ours || is_folder) {
                    unfinished.insert(path);
                    deadline = Instant::now() + SETTLE;
                }
            }
            if worth_a_look && unfinished.is_empty() {
                return None;
            }
        }
    }
}
