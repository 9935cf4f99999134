//! Orders documents by what they cite, how near that is in the import graph, and BM25.

use nexus_api::memory::few;
use nexus_graph::{FileId, Graph, paths};
use rustc_hash::{FxHashMap, FxHashSet};

use super::places::fixed_part;
use super::{Index, Places, is_glob, terms};

/// What naming one of the files is worth at least, and what it adds when few others name it.
const NAMED: f32 = 1.0;
const RARITY: f32 = 1.0;
/// The most that a folder or glob, and all neighbours together, are worth: less than naming a file.
const AREA: f32 = 0.9;
const NEIGHBOURS: f32 = 0.6;
/// What a text that holds every word of the query is worth.
const WORDS: f32 = 2.0;
/// What the newest document has over the oldest, as a share of its score.
const RECENCY: f32 = 0.1;

/// A second step through the graph is not taken from a file with more neighbours than this.
const HUB: usize = 24;
/// For a lesson that nobody asked for: the least closeness, and the least share of the words.
const UNASKED_CLOSENESS: f32 = 0.05;
const UNASKED_WORDS: f32 = 0.4;

const K1: f32 = 1.2;
const B: f32 = 0.75;

pub struct Query<'q> {
    /// Files, folders and globs, from the root.
    pub files: &'q [&'q str],
    pub text: &'q str,
    /// Nobody asked for the results, so a weak match is none.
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
    /// A bit for each term of the query.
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
    places: &'r Places,
    graph: &'r Graph,
    /// Only for the documents that something touched; `slots` has each one's position plus one.
    tallies: Vec<(u32, Tally)>,
    slots: Vec<u32>,
    reasons: Vec<Reason<'r>>,
    /// Each term of the query, and its word.
    words: Vec<(String, String)>,
}

fn idf(documents: usize, having: usize) -> f32 {
    (1.0 + (documents.saturating_sub(having) as f32 + 0.5) / (having as f32 + 0.5)).ln()
}

/// As in .gitignore, a glob without a slash applies to names in any folder.
fn glob_covers(glob: &str, path: &str) -> bool {
    let subject = if glob.contains('/') { path } else { paths::name(path) };
    paths::below(path, fixed_part(glob)).is_some()
        && paths::ancestors(subject).any(|it| !it.is_empty() && nexus_files::glob_matches(glob, it))
}

impl<'r> Ranking<'r> {
    pub fn new(index: &'r Index, places: &'r Places, graph: &'r Graph) -> Self {
        let (tallies, reasons, words) = Default::default();
        Self { index, places, graph, tallies, slots: vec![0; index.documents.len()], reasons, words }
    }

    /// The best `limit` documents, and how many match in all.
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

    /// Each hit's document, and why it matched.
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

    /// Gives `add` the tally of each document that cites `path`, and its share: less the more else it cites.
    fn credit(&mut self, path: &str, reason: Reason<'r>, strength: f32, add: impl Fn(&mut Tally, f32)) {
        let (index, at) = (self.index, self.reasons.len() as u32);
        self.reasons.push(reason);
        for (document, meanings) in self.places.citers(index, path) {
            let breadth = index.documents[document as usize].citations.len() * meanings;
            let tally = self.tally(document);
            add(tally, 1.0 / (breadth as f32).sqrt());
            if strength > tally.reason.0 {
                tally.reason = (strength, at);
            }
        }
    }

    /// The paths that were asked about, with the files that their folders, globs and old names stand for.
    fn expand(&self, asked: &[&'r str]) -> Vec<&'r str> {
        let (graph, mut files) = (self.graph, asked.to_vec());
        for &path in asked.iter().filter(|path| graph.find(path).is_none()) {
            let below = graph.files_below(fixed_part(path)).map(|id| &*graph[id].path);
            files.extend(below.filter(|file| !is_glob(path) || glob_covers(path, file)));
            files.extend(self.places.moved_to(path).iter().map(String::as_str));
        }
        files.sort_unstable();
        files.dedup();
        files
    }

    fn weigh_files(&mut self, files: &[&'r str]) {
        let (count, graph) = (self.index.documents.len(), self.graph);
        for &file in files {
            let rarity = idf(count, self.places.citers(self.index, file).count()) / idf(count, 0);
            self.credit(file, Reason::Names(file), NAMED + rarity, |tally, share| tally.named += rarity * share);
        }
        let mut areas: Vec<_> = files.iter().flat_map(|file| paths::ancestors(paths::parent(file))).collect();
        areas.sort_unstable();
        areas.dedup();
        let globs = self.places.globs.iter().filter(|glob| files.iter().any(|file| glob_covers(glob, file)));
        for area in areas.into_iter().chain(globs.map(String::as_str)) {
            if self.places.citers(self.index, area).next().is_some() {
                let size = graph.files_below(fixed_part(area)).take(256).count().max(1);
                let focus = 1.0 / (1.0 + (size as f32).ln() / 4.0);
                self.credit(area, Reason::Covers(area), AREA * focus, |tally, _| tally.area = tally.area.max(focus));
            }
        }
    }

    /// Closeness is shared out among a file's neighbours, so that a hub is close to nothing in particular.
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
                    far.iter().for_each(|&next| reach(next, weight / (3.0 * (far.len() as f32).sqrt())));
                }
            }
        }
        let is_cited = |file: &FileId| self.places.citers(self.index, &graph[*file].path).next().is_some();
        for file in graph.in_order(reached.keys().copied().filter(|file| !is_start.contains(file) && is_cited(file))) {
            let (weight, start, is_up) = reached[&file];
            let ways_back = if is_up { graph.imported(file).count() } else { graph.importers(file).count() };
            let weight = weight / (ways_back.max(1) as f32).sqrt();
            let add = |tally: &mut Tally, share| tally.closeness += weight * share;
            self.credit(&graph[file].path, Reason::Near(file, start), weight * 0.1, add);
        }
    }

    /// BM25, as a share of what a text of average length with each word once would score.
    fn weigh_words(&mut self, text: &str) {
        let (index, mut words) = (self.index, Vec::new());
        let mut seen = FxHashSet::default();
        terms(text, |term, word| {
            words.extend(seen.insert(term.to_owned()).then(|| (term.to_owned(), word.to_owned())))
        });
        let count = index.documents.len();
        let having = |term: &str| index.postings.get(term).map_or(1, Vec::len);
        let ideal: f32 = words.iter().map(|(term, _)| idf(count, having(term))).sum();
        let average_length = (index.total_length as f32 / count as f32).max(1.0);
        words.retain(|(term, _)| index.postings.contains_key(term.as_str()));
        // The rarest terms say the most, and a long text costs no more than a short one.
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
