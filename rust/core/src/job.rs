//! Threads and cancellation, shared by every long computation.
//!
//! Threads are scoped to one call, so there is no pool that a forked child could inherit broken.
//! The calling thread works too, and is the one that asks whether to stop, because Python
//! delivers signals to the main thread alone.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, mpsc};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use crate::error::{Error, Result};

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Watches for a request to stop, on behalf of all the threads of one call.
pub struct Interrupt<'a> {
    requested: &'a (dyn Fn() -> bool + Sync),
    caller: ThreadId,
    started: Instant,
    polls: AtomicU64,
    stopped: AtomicBool,
}

impl<'a> Interrupt<'a> {
    /// `requested` is called now and then, on the current thread only.
    pub fn new(requested: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self {
            requested,
            caller: thread::current().id(),
            started: Instant::now(),
            polls: AtomicU64::new(0),
            stopped: AtomicBool::new(false),
        }
    }

    fn is_set(&self) -> bool {
        if thread::current().id() == self.caller {
            let due = (self.started.elapsed().as_millis() / POLL_INTERVAL.as_millis()) as u64;
            if self.polls.swap(due, Relaxed) != due && (self.requested)() {
                self.stopped.store(true, Relaxed);
            }
        }
        self.stopped.load(Relaxed)
    }
}

/// How many threads a computation may use, and how it learns that it should stop.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    threads: usize,
    interrupt: Option<&'a Interrupt<'a>>,
}

impl<'a> Job<'a> {
    pub fn new(threads: usize, interrupt: Option<&'a Interrupt<'a>>) -> Self {
        Self { threads: threads.max(1), interrupt }
    }

    pub fn threads(self) -> usize {
        self.threads
    }

    /// The same job on at most `threads` threads.
    pub fn limit(self, threads: usize) -> Self {
        Self::new(self.threads.min(threads), self.interrupt)
    }

    /// Fails once a stop was requested. Costs a clock reading, so call it every few microseconds
    /// at most, and at least every tenth of a second.
    pub fn check(self) -> Result<()> {
        match self.interrupt {
            Some(interrupt) if interrupt.is_set() => Err(Error::Interrupted),
            _ => Ok(()),
        }
    }

    /// Calls `work(start, part)` on `data` in order, with a check between long parts.
    #[inline]
    pub fn in_steps<T>(self, data: &mut [T], mut work: impl FnMut(usize, &mut [T])) -> Result<()> {
        const STEP: usize = 1 << 22;
        for (index, part) in data.chunks_mut(STEP).enumerate() {
            if index > 0 {
                self.check()?;
            }
            work(index * STEP, part);
        }
        Ok(())
    }

    /// Runs `work` on every item. Each item should be worth starting a thread for (0.1 ms).
    pub fn for_each<I>(self, items: I, work: impl Fn(I::Item) -> Result<()> + Sync) -> Result<()>
    where
        I: ExactSizeIterator + Send,
    {
        self.for_each_with(items, || Ok(()), |(), item| work(item))
    }

    /// Like [`Self::for_each`], with one workspace from `init` for each thread.
    /// Of several failures, that of the earliest item is returned.
    pub fn for_each_with<I, W>(
        self,
        items: I,
        init: impl Fn() -> Result<W> + Sync,
        work: impl Fn(&mut W, I::Item) -> Result<()> + Sync,
    ) -> Result<()>
    where
        I: ExactSizeIterator + Send,
    {
        let threads = self.threads.min(items.len());
        let queue = Mutex::new(Some(items.enumerate()));
        let lock = || queue.lock().expect("no item panics while it is taken");
        let take = || lock().as_mut()?.next();
        let drain = || {
            let Some(first) = take() else { return Ok(()) };
            let mut workspace = init().map_err(|error| (first.0, error))?;
            std::iter::once(first).chain(std::iter::from_fn(take)).try_for_each(|(index, item)| {
                self.check().and_then(|()| work(&mut workspace, item)).map_err(|error| (index, error))
            })
        };
        let worker = || drain().inspect_err(|_| *lock() = None).err();
        let failure = if threads > 1 { self.on_threads(threads, &worker) } else { worker() };
        failure.map_or(Ok(()), |(_, error)| Err(error))
    }

    fn on_threads(self, threads: usize, worker: &(dyn Fn() -> Option<Failure> + Sync)) -> Option<Failure> {
        thread::scope(|scope| {
            let (sender, receiver) = mpsc::channel();
            for sender in std::iter::repeat_n(sender, threads - 1) {
                // If the system has no thread to spare, the others take over its items.
                let _ = thread::Builder::new().spawn_scoped(scope, move || sender.send(worker()));
            }
            let mut failures = Vec::from_iter(worker());
            loop {
                match receiver.recv_timeout(POLL_INTERVAL) {
                    Ok(failure) => failures.extend(failure),
                    // Polling raises the flag that the workers see.
                    Err(mpsc::RecvTimeoutError::Timeout) => drop(self.check()),
                    Err(mpsc::RecvTimeoutError::Disconnected) => break,
                }
            }
            failures.into_iter().min_by_key(|(index, _)| *index)
        })
    }
}

/// An error, after the index of the item that raised it.
type Failure = (usize, Error);
