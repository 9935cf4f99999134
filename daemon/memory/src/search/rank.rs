//! Ranks lessons and concepts for a search. A document scores for citing the queried files, for citing files near them
//! in the import graph, and for containing the query's words (BM25).

use nexus_api::memory::few;
use nexus_graph::{FileId, Graph, paths};
use rustc_hash::{FxHashMap, FxHashSet};

use super::cited_paths::fixed_part;
use super::{CitedPaths, Index, is_glob, terms};

/// The least score for naming one of the queried files. `RARITY` is added in part if few other documents name it.
const NAMED: f32 = 1.0;
const RARITY: f32 = 1.0;
/// The most that a folder or glob can score, and the most that all neighbours can. Both are less than `NAMED`.
const AREA: f32 = 0.9;
const NEIGHBOURS: f32 = 0.6;
/// The score of a text that has every word of the query.
const WORDS: f32 = 2.0;
/// The bonus of the newest document over the oldest, as a share of its score.
const RECENCY: f32 = 0.1;

/// The search does not go on through a file that has more neighbours than this.
const HUB: usize = 24;
/// The least closeness, and the least share of the words, at which a lesson is shown without being asked for.
const UNASKED_CLOSENESS: f32 = 0.05;
const UNASKED_WORDS: f32 = 0.4;

const K1: f32 = 1.2;
const B: f32 = 0.75;

pub struct Query<'q> {
    /// The files, folders and globs to search for, from the root.
    pub files: &'q [&'q str],
    pub text: &'q str,
    /// Whether the results are offered unasked. Weak matches are then left out.
    pub is_unasked: bool,
}

#[derive(Clone, Copy)]
pub struct Hit {
    pub document: usize,
    score: f32,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    named: f32,
    area: f32,
    closeness: f32,
    words: f32,
    /// One bit for each term of the query, which is set if the document has the term.
    matched_words: u32,
    /// The weight and position of the strongest reason.
    reason: (f32, u32),
}

enum Reason<'r> {
    Names(&'r str),
    Covers(&'r str),
    Near(FileId, FileId),
}

pub struct Ranking<'r> {
    index: &'r Index,
    cited_paths: &'r CitedPaths,
    graph: &'r Graph,
    /// The tallies of the documents that match in some way. `slots` has each document's position here plus one.
    tallies: Vec<(u32, Tally)>,
    slots: Vec<u32>,
    reasons: Vec<Reason<'r>>,
    /// Each term of the query, with the word that it came from.
    words: Vec<(String, String)>,
}

fn idf(documents: usize, having: usize) -> f32 {
    (1.0 + (documents.saturating_sub(having) as f32 + 0.5) / (having as f32 + 0.5)).ln()
}

/// Whether a glob covers a path. As in .gitignore, a glob without a slash applies to names in any folder.
fn glob_covers(glob: &str, path: &str) -> bool {
    let subject = if glob.contains('/') { path } else { paths::name(path) };
    paths::below(path, fixed_part(glob)).is_some()
        && paths::ancestors(subject).any(|ancestor| !ancestor.is_empty() && nexus_files::glob_matches(glob, ancestor))
}

impl<'r> Ranking<'r> {
    pub fn new(index: &'r Index, cited_paths: &'r CitedPaths, graph: &'r Graph) -> Self {
        let (tallies, reasons, words) = Default::default();
        Self { index, cited_paths, graph, tallies, slots: vec![0; index.documents.len()], reasons, words }
    }

    /// Returns the best `limit` documents, and the total number of matches.
    pub fn best(&mut self, query: &Query<'r>, limit: usize) -> (Vec<Hit>, usize) {
        let files = self.expand(query.files);
        self.weigh_files(&files);
        self.weigh_neighbours(&files);
        self.weigh_words(query.text);

        let count = self.index.documents.len() as f32;
        let hit = |&(document, tally): &(u32, Tally)| {
            let has_words = tally.matched_words.count_ones() >= 2 && tally.words >= UNASKED_WORDS;
            let is_strong = tally.named + tally.area > 0.0 || tally.closeness >= UNASKED_CLOSENESS || has_words;
            let named = if tally.named > 0.0 { NAMED + RARITY * tally.named } else { 0.0 };
            let nearby = (AREA * tally.area).max(NEIGHBOURS * tally.closeness / (tally.closeness + 0.2));
            let score = named.max(nearby) + WORDS * tally.words;
            let score = score * (1.0 + RECENCY * document as f32 / count);
            (is_strong || !query.is_unasked).then_some(Hit { document: document as usize, score })
        };
        let mut hits: Vec<_> = self.tallies.iter().filter_map(hit).collect();
        let (total, order) =
            (hits.len(), |a: &Hit, b: &Hit| b.score.total_cmp(&a.score).then(b.document.cmp(&a.document)));
        if limit < total {
            hits.select_nth_unstable_by(limit, order);
            hits.truncate(limit);
        }
        hits.sort_unstable_by(order);
        (hits, total)
    }

    /// Returns each hit's document, with the reason that it matched.
    pub fn explain(&self, hits: &[Hit]) -> Vec<(usize, String)> {
        let explain = |hit: &Hit| {
            let (_, tally) = &self.tallies[self.slots[hit.document] as usize - 1];
            let place = (tally.reason.0 > 0.0).then(|| match self.reasons[tally.reason.1 as usize] {
                Reason::Names(path) => format!("names {path}"),
                Reason::Covers(area) => format!("covers {area}"),
                Reason::Near(cited, asked) => {
                    format!("names {}, near {}", self.graph[cited].path, self.graph[asked].path)
                }
            });
            let matched = self.words.iter().zip(0..u32::BITS).filter(|(_, bit)| tally.matched_words >> bit & 1 == 1);
            let words: Vec<_> = matched.map(|((_, word), _)| word).collect();
            let words = (!words.is_empty()).then(|| format!("mentions {}", few(&words)));
            (hit.document, place.into_iter().chain(words).collect::<Vec<_>>().join("; "))
        };
        hits.iter().map(explain).collect()
    }

    fn tally(&mut self, document: u32) -> &mut Tally {
        let slot = &mut self.slots[document as usize];
        if *slot == 0 {
            self.tallies.push((document, Tally::default()));
            *slot = self.tallies.len() as u32;
        }
        &mut self.tallies[*slot as usize - 1].1
    }

    /// Calls `add` for each document that cites `path`, with its tally and a share that falls the more paths it cites.
    fn credit(&mut self, path: &str, reason: Reason<'r>, strength: f32, add: impl Fn(&mut Tally, f32)) {
        let (index, at) = (self.index, self.reasons.len() as u32);
        self.reasons.push(reason);
        for (document, meanings) in self.cited_paths.citers(index, path) {
            let breadth = index.documents[document as usize].citations.len() * meanings;
            let tally = self.tally(document);
            add(tally, 1.0 / (breadth as f32).sqrt());
            if strength > tally.reason.0 {
                tally.reason = (strength, at);
            }
        }
    }

    /// Returns the queried paths, and the files that their folders, globs and old names stand for.
    fn expand(&self, asked: &[&'r str]) -> Vec<&'r str> {
        let (graph, mut files) = (self.graph, asked.to_vec());
        for &path in asked.iter().filter(|path| graph.find(path).is_none()) {
            let below = graph.files_below(fixed_part(path)).map(|id| &*graph[id].path);
            files.extend(below.filter(|file| !is_glob(path) || glob_covers(path, file)));
            files.extend(self.cited_paths.moved_to(path).iter().map(String::as_str));
        }
        files.sort_unstable();
        files.dedup();
        files
    }

    fn weigh_files(&mut self, files: &[&'r str]) {
        let (count, graph) = (self.index.documents.len(), self.graph);
        for &file in files {
            let rarity = idf(count, self.cited_paths.citers(self.index, file).count()) / idf(count, 0);
            self.credit(file, Reason::Names(file), NAMED + rarity, |tally, share| tally.named += rarity * share);
        }
        let mut areas: Vec<_> = files.iter().flat_map(|file| paths::ancestors(paths::parent(file))).collect();
        areas.sort_unstable();
        areas.dedup();
        let globs = self.cited_paths.globs.iter().filter(|glob| files.iter().any(|file| glob_covers(glob, file)));
        for area in areas.into_iter().chain(globs.map(String::as_str)) {
            if self.cited_paths.citers(self.index, area).next().is_some() {
                let size = graph.files_below(fixed_part(area)).take(256).count().max(1);
                let focus = 1.0 / (1.0 + (size as f32).ln() / 4.0);
                self.credit(area, Reason::Covers(area), AREA * focus, |tally, _| tally.area = tally.area.max(focus));
            }
        }
    }

    /// Scores the documents that cite files near the queried ones. A file with many neighbours gives less to each.
    fn weigh_neighbours(&mut self, files: &[&str]) {
        let graph = self.graph;
        let step = |file, is_up| -> Vec<_> {
            if is_up { graph.importers(file).collect() } else { graph.imported(file).collect() }
        };
        let starts: Vec<_> = files.iter().filter_map(|file| graph.find(file)).collect();
        let is_start: FxHashSet<_> = starts.iter().collect();
        let mut reached = FxHashMap::<FileId, (f32, FileId, bool)>::default();
        for (&start, is_up) in starts.iter().flat_map(|start| [(start, true), (start, false)]) {
            let mut reach = |file, weight: f32| {
                let known = reached.entry(file).or_insert((0.0, start, is_up));
                if weight > known.0 {
                    *known = (weight, start, is_up);
                }
            };
            let near = step(start, is_up);
            let weight = 1.0 / (near.len() as f32).sqrt();
            for &file in &near {
                reach(file, weight);
                let far = if near.len() <= HUB { step(file, is_up) } else { Vec::new() };
                if far.len() <= HUB {
                    for &next in far.iter() {
                        reach(next, weight / (3.0 * (far.len() as f32).sqrt()));
                    }
                }
            }
        }
        let is_cited = |file: &FileId| self.cited_paths.citers(self.index, &graph[*file].path).next().is_some();
        for file in graph.in_order(reached.keys().copied().filter(|file| !is_start.contains(file) && is_cited(file))) {
            let (weight, start, is_up) = reached[&file];
            let ways_back = if is_up { graph.imported(file).count() } else { graph.importers(file).count() };
            let weight = weight / (ways_back.max(1) as f32).sqrt();
            let add = |tally: &mut Tally, share| tally.closeness += weight * share;
            self.credit(&graph[file].path, Reason::Near(file, start), weight * 0.1, add);
        }
    }

    /// Scores the words by BM25, relative to a text of average length that has each word once.
    fn weigh_words(&mut self, text: &str) {
        let (index, mut words) = (self.index, Vec::new());
        let mut seen = FxHashSet::default();
        terms(text, |term, word| {
            if seen.insert(term.to_owned()) {
                words.push((term.to_owned(), word.to_owned()));
            }
        });
        let count = index.documents.len();
        let having = |term: &str| index.postings.get(term).map_or(1, Vec::len);
        let ideal: f32 = words.iter().map(|(term, _)| idf(count, having(term))).sum();
        let average_length = (index.total_length as f32 / count as f32).max(1.0);
        words.retain(|(term, _)| index.postings.contains_key(term.as_str()));
        // Only the rarest terms are kept. They say the most, and a long query then costs no more than a short one.
        words.sort_by_key(|(term, _)| having(term));
        words.truncate(u32::BITS as usize);
        for (at, (term, _)) in words.iter().enumerate() {
            let weight = idf(count, having(term)) / ideal;
            for &(document, times) in &index.postings[term.as_str()] {
                let (times, length) = (f32::from(times), index.documents[document as usize].length as f32);
                let tally = self.tally(document);
                tally.words += weight * times * (K1 + 1.0) / (times + K1 * (1.0 - B + B * length / average_length));
                tally.matched_words |= 1 << at;
            }
        }
        self.words = words;
    }
}
