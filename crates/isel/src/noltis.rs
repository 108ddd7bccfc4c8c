//! Chooses tiles, by Koes and Goldstein's "Near-Optimal Instruction Selection on DAGs".
//!
//! The graph is first tiled as if it were a tree, which is optimal if it is one. A shared node that several tiles
//! then compute again is fixed as a root if that is cheaper, and the graph is tiled once more.

use tybec_ir::Value;

use crate::cover::{Cover, Tiles};

const SWEEPS: usize = 3;

/// What is to be covered, and at what price.
pub struct Problem<'a, 'r> {
    pub tiles: &'a Tiles,
    pub nodes: usize,
    /// The values that must be computed.
    pub roots: &'r [Value],
    /// By tile.
    pub costs: &'a [i64],
}

/// Where the graph differs from a forest, as far as the tiles go.
struct Contest {
    /// By value: it has several readers, and a tile could compute it again.
    is_shared: Vec<bool>,
    /// The nodes whose choice may bear on one of those, in order.
    near: Vec<Value>,
}

impl<'a> Problem<'a, '_> {
    /// The cover of least total cost, or nearly.
    pub fn cheapest(&self) -> Cover<'a> {
        let mut is_fixed = vec![false; self.nodes];
        let ((chosen, shares), contest) = (self.bottom_up(&is_fixed), self.contest());
        let mut cover = Cover::select(self.tiles, self.costs, chosen, self.roots);
        if self.improve_sharing(&mut cover, &contest, &shares, &mut is_fixed) {
            let again = Cover::select(self.tiles, self.costs, self.bottom_up(&is_fixed).0, self.roots);
            cover = std::cmp::min_by_key(again, cover, |cover| cover.cost);
        }
        self.refined(cover, &contest, &shares)
    }

    /// Of the covers with the least latency, a cheap one. `waits` lists what a tile's result must wait for.
    pub fn fastest<'b>(
        &self,
        latency: impl Fn(u32) -> u32,
        waits: impl Fn(Value, u32) -> &'b [Value],
    ) -> Cover<'a> {
        let mut earliest = vec![0u64; self.nodes];
        let ready = |earliest: &[u64], value: Value, tile: u32| {
            let before = waits(value, tile).iter().filter(|&&input| input < value);
            before.map(|input| earliest[input.position()]).fold(0, u64::max) + u64::from(latency(tile))
        };
        for value in self.values() {
            let times = self.tiles.of(value).map(|tile| ready(&earliest, value, tile));
            earliest[value.position()] = times.fold(u64::MAX, u64::min);
        }
        let end = self.roots.iter().map(|root| earliest[root.position()]).fold(0, u64::max);
        let (Cover { mut chosen, .. }, (_, shares)) =
            (self.cheapest(), self.bottom_up(&vec![false; self.nodes]));
        let mut deadlines = vec![None; self.nodes];
        self.roots.iter().for_each(|root| deadlines[root.position()] = Some(end));
        for value in self.values().rev() {
            let Some(deadline) = deadlines[value.position()] else { continue };
            let cheapest = chosen[value.position()];
            let in_time = self.tiles.of(value).filter(|&tile| ready(&earliest, value, tile) <= deadline);
            let tile = in_time.min_by_key(|&tile| (tile != cheapest, self.share(tile, &shares)));
            let tile = tile.expect("a deadline is never before the earliest time");
            chosen[value.position()] = tile;
            let start = deadline - u64::from(latency(tile));
            for input in waits(value, tile).iter().filter(|&&input| input < value) {
                let known = &mut deadlines[input.position()];
                *known = Some(known.unwrap_or(start).min(start));
            }
        }
        Cover::select(self.tiles, self.costs, chosen, self.roots)
    }

    fn values(&self) -> impl DoubleEndedIterator<Item = Value> + use<> {
        (0..self.nodes).map(Value::at)
    }

    /// The best tile of each node, and its *share*: the cost of its tree, less those of its operands' trees.
    /// The trees' own costs would overflow, as they count a shared node once for each path to it.
    fn bottom_up(&self, is_fixed: &[bool]) -> (Vec<u32>, Vec<i64>) {
        let (mut chosen, mut shares) = (Vec::with_capacity(self.nodes), Vec::with_capacity(self.nodes));
        for value in self.values() {
            let tile = self.best(value, &shares, |inner| is_fixed[inner.position()]);
            shares.push(self.share(tile, &shares));
            chosen.push(tile);
        }
        (chosen, shares)
    }

    fn contest(&self) -> Contest {
        let (mut readers, tiles) = (vec![0u8; self.nodes], self.tiles);
        let alone =
            self.values().filter_map(|value| tiles.of(value).find(|&tile| tiles.inner(tile).is_empty()));
        for read in alone.flat_map(|tile| tiles.inputs(tile)).chain(self.roots) {
            readers[read.position()] = readers[read.position()].saturating_add(1);
        }
        let inner =
            |value: Value| tiles.of(value).flat_map(|tile| tiles.inner(tile)).map(|inner| inner.position());
        let mut is_shared = vec![false; self.nodes];
        self.values().flat_map(inner).for_each(|inner| is_shared[inner] = readers[inner] > 1);
        // Tiles that could overlap affect each other, so this spreads up through them and down again.
        let mut is_near = is_shared.clone();
        self.values().for_each(|value| is_near[value.position()] |= inner(value).any(|inner| is_near[inner]));
        for value in self.values().rev() {
            if is_near[value.position()] {
                inner(value).for_each(|inner| is_near[inner] = true);
            }
        }
        let near = self.values().filter(|&value| is_near[value.position()] && tiles.of(value).len() > 1);
        Contest { is_shared, near: near.collect() }
    }

    fn share(&self, tile: u32, shares: &[i64]) -> i64 {
        let inner = self.tiles.inner(tile).iter().map(|inner| shares[inner.position()]);
        inner.fold(self.costs[tile as usize], i64::saturating_sub)
    }

    fn best(&self, value: Value, shares: &[i64], is_fixed: impl Fn(Value) -> bool) -> u32 {
        let allowed =
            self.tiles.of(value).filter(|&tile| !self.tiles.inner(tile).iter().any(|&inner| is_fixed(inner)));
        allowed.min_by_key(|&tile| self.share(tile, shares)).expect("some tile covers the node alone")
    }

    /// Cuts the tiles at each node that is computed more than once, where that saves. Says whether any did.
    fn improve_sharing(
        &self,
        cover: &mut Cover,
        contest: &Contest,
        shares: &[i64],
        is_fixed: &mut [bool],
    ) -> bool {
        let (mut cuts, mut has_fixed) = (Vec::new(), false);
        for group in self.by_part(cover, contest, Tiles::inner).chunk_by(|a, b| a.0 == b.0).rev() {
            let shared = group[0].0;
            if group.len() + usize::from(cover.is_computed(shared)) > 1 {
                let cut = |inner: Value| inner == shared || is_fixed[inner.position()];
                cuts.clear();
                cuts.extend(group.iter().map(|&(_, root)| (root, self.best(root, shares, cut))));
                is_fixed[shared.position()] = cover.improve(&cuts);
                has_fixed |= is_fixed[shared.position()];
            }
        }
        has_fixed
    }

    /// Tries other tiles, now that it is known what is computed in any case.
    fn refined(&self, mut cover: Cover<'a>, contest: &Contest, shares: &[i64]) -> Cover<'a> {
        for _ in 0..SWEEPS {
            contest.near.iter().for_each(|&value| cover.reconsider(value));
            self.absorb(&mut cover, contest, shares);
        }
        cover
    }

    /// The reverse of a cut: all that read a shared node compute it themselves.
    fn absorb(&self, cover: &mut Cover, contest: &Contest, shares: &[i64]) {
        let mut changes = Vec::new();
        for group in self
            .by_part(cover, contest, Tiles::inputs)
            .chunk_by(|a, b| a.0 == b.0)
            .filter(|group| group.len() > 1)
        {
            let over = |&(shared, root): &(Value, Value)| {
                let covering = self.tiles.of(root).filter(|&tile| self.tiles.inner(tile).contains(&shared));
                Some((root, covering.min_by_key(|&tile| self.share(tile, shares))?))
            };
            changes.clear();
            changes.extend(group.iter().map_while(over));
            if changes.len() == group.len() {
                cover.improve(&changes);
            }
        }
    }

    /// Each shared one of these `parts` of the tiles in use, with the root of its tile, in order.
    fn by_part(
        &self,
        cover: &Cover,
        contest: &Contest,
        parts: fn(&Tiles, u32) -> &[Value],
    ) -> Vec<(Value, Value)> {
        let computed = contest.near.iter().copied().filter(|&root| cover.is_computed(root));
        let pairs = |root: Value| {
            parts(self.tiles, cover.chosen[root.position()]).iter().map(move |&part| (part, root))
        };
        let mut pairs: Vec<(Value, Value)> =
            computed.flat_map(pairs).filter(|pair| contest.is_shared[pair.0.position()]).collect();
        pairs.sort_unstable();
        pairs.dedup();
        pairs
    }
}
