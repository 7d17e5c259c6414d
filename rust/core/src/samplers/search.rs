//! One thread's part of a search: draw, screen, label exactly, and keep what is wanted.

use std::ops::Range;

use super::hits::Hits;
use super::matched::Matcher;
use super::{Method, Recipe, Sampler};
use crate::buffer::zeroed;
use crate::distinct::fingerprint;
use crate::error::Result;
use crate::job::Job;
use crate::label::{Labeller, NEGATIVE, POSITIVE};
use crate::packed;
use crate::phi::error_bound;
use crate::rng::{Rng, stream};

/// The labels that a search keeps.
#[derive(Clone, Copy)]
pub struct Wanted {
    pub positive: bool,
    pub negative: bool,
}

impl Recipe {
    /// The labels for which the draw at `index` is kept, before any swaps.
    #[inline]
    fn sought(&self, wanted: Wanted, index: u64) -> Wanted {
        match (self.is_paired(), index % 2, self.matched) {
            (false, ..) => wanted,
            (true, 0, _) => Wanted { negative: false, ..wanted },
            (true, _, true) => Wanted { positive: wanted.negative, negative: false },
            (true, _, false) => Wanted { positive: false, ..wanted },
        }
    }

    /// Lists the positions of the draws that are in a class sought, without unpredictable branches.
    #[inline]
    fn select(
        &self,
        wanted: Wanted,
        indices: &[u64],
        selected: &mut Vec<usize>,
        classes: impl Fn(usize) -> [bool; 2],
    ) {
        let sought = [self.sought(wanted, 0), self.sought(wanted, 1)];
        selected.resize(indices.len(), 0);
        let mut count = 0;
        for (position, &index) in indices.iter().enumerate() {
            let (sought, [positive, negative]) = (sought[index as usize % 2], classes(position));
            selected[count] = position;
            count += usize::from((sought.positive & positive) | (sought.negative & negative));
        }
        selected.truncate(count);
    }
}

pub(super) struct Search<'a> {
    recipe: &'a Recipe,
    wanted: Wanted,
    sampler: Box<dyn Sampler>,
    /// Annealing finds positives only, so unmatched negatives come from the random sampler.
    negative_sampler: Option<Box<dyn Sampler>>,
    matcher: Option<Matcher>,
    labeller: Labeller,
    instances: Vec<u64>,
    indices: Vec<u64>,
    selected: Vec<usize>,
    phi: Vec<f64>,
    labels: Vec<i8>,
    /// A running share of the draws that were kept, which says whether screening pays.
    kept_share: f64,
}

impl<'a> Search<'a> {
    pub fn new(recipe: &'a Recipe, wanted: Wanted) -> Result<Self> {
        let (problem, len) = (recipe.problem, recipe.piece_len());
        Ok(Self {
            recipe,
            wanted,
            sampler: recipe.sampler(recipe.method)?,
            negative_sampler: (recipe.is_paired() && !recipe.matched)
                .then(|| recipe.sampler(Method::Random))
                .transpose()?,
            matcher: recipe.matched.then(|| Matcher::new(problem)).transpose()?,
            labeller: Labeller::new(&problem)?,
            instances: zeroed(len * problem.instance_words())?,
            indices: Vec::new(),
            selected: Vec::new(),
            phi: vec![0.0; len],
            labels: vec![0; len],
            kept_share: 0.5,
        })
    }

    pub fn run(&mut self, indices: Range<u64>, hits: &mut Hits, job: Job) -> Result<()> {
        let words = self.recipe.problem.instance_words();
        let drawn = self.draw(indices, job)?;
        if self.kept_share < 0.42 {
            self.screen(hits, job)?;
        }
        let count = self.indices.len();
        self.labeller.label(
            &self.instances[..count * words],
            &mut self.phi[..count],
            &mut self.labels[..count],
            job,
        )?;
        let (phi, labels) = (&self.phi[..count], &self.labels[..count]);
        hits.see(phi);
        self.recipe.select(self.wanted, &self.indices, &mut self.selected, |at| {
            [labels[at] == POSITIVE, labels[at] == NEGATIVE]
        });
        let kept = self.selected.len();
        hits.reserve(&self.recipe.problem, kept);
        (0..kept).try_for_each(|index| self.keep(self.selected[index], hits, job))?;
        self.kept_share += (kept as f64 - self.kept_share * drawn as f64) / drawn.max(32) as f64;
        Ok(())
    }

    fn draw(&mut self, indices: Range<u64>, job: Job) -> Result<usize> {
        let words = self.recipe.problem.instance_words();
        self.indices.clear();
        for index in indices {
            let sought = self.recipe.sought(self.wanted, index);
            let sampler = match &mut self.negative_sampler {
                Some(sampler) if sought.negative => sampler,
                _ if sought.positive || sought.negative => &mut self.sampler,
                _ => continue,
            };
            let instance = &mut self.instances[self.indices.len() * words..][..words];
            sampler.draw(&mut Rng::new(self.recipe.seed, stream::DRAWS, index), instance, job)?;
            self.indices.push(index);
        }
        Ok(self.indices.len())
    }

    /// Drops the draws that single precision proves to be of no use.
    fn screen(&mut self, hits: &mut Hits, job: Job) -> Result<()> {
        let problem = &self.recipe.problem;
        let (words, count) = (problem.instance_words(), self.indices.len());
        self.labeller.screen(&self.instances[..count * words], &mut self.phi[..count], job)?;
        let bound = error_bound::<f32>(problem);
        let phi = &self.phi[..count];
        hits.see(phi);
        self.recipe.select(self.wanted, &self.indices, &mut self.selected, |at| {
            [
                phi[at] >= problem.positive_threshold - bound,
                phi[at].abs() <= problem.negative_threshold + bound,
            ]
        });
        for (to, &from) in self.selected.iter().enumerate() {
            self.instances.copy_within(from * words..(from + 1) * words, to * words);
            self.indices[to] = self.indices[from];
        }
        self.indices.truncate(self.selected.len());
        Ok(())
    }

    fn keep(&mut self, position: usize, hits: &mut Hits, job: Job) -> Result<()> {
        let problem = &self.recipe.problem;
        let instance = &self.instances[position * problem.instance_words()..][..problem.instance_words()];
        let (index, phi) = (self.indices[position], self.phi[position]);
        let Some(matcher) = &mut self.matcher else {
            hits.push(problem, instance, index, phi, self.labels[position], job)?;
            return Ok(());
        };
        // Positives too must be ones that can be lowered: dropping only the parents that fail
        // would leave the two classes with different functions.
        let mut lowered = instance.to_vec();
        let mut rng = Rng::new(self.recipe.seed, stream::SWAPS, index);
        match matcher.lower(&mut lowered, &mut self.labeller, &mut rng, job)? {
            None => {}
            Some(_) if index.is_multiple_of(2) => {
                hits.push(problem, instance, index, phi, POSITIVE, job)?;
                hits.parents.push(0);
            }
            Some(phi) => {
                hits.push(problem, &lowered, index, phi, NEGATIVE, job)?;
                let mut parent = vec![0; problem.row_bytes()];
                packed::write(problem, instance, &mut parent, job)?;
                hits.parents.push(fingerprint(&parent));
            }
        }
        Ok(())
    }
}
