//! Ways to take bits from where they start to where they end, in stages that are each cheap.

use num_integer::Integer;

use crate::matrix::Layer;

/// Beneš networks wider than this take too long to try, and have never won.
const MAX_BENES: usize = 4096;

/// Each with its name. None has a stage that moves nothing.
pub fn all(ends: &[Layer; 2], width: usize) -> Vec<(&'static str, Vec<Layer>)> {
    let (bits, backward) = (width.next_power_of_two().ilog2() as usize, [ends[1].clone(), ends[0].clone()]);
    let mut found = Vec::new();
    for (goes_down, is_ascending) in [(true, true), (false, true), (true, false), (false, false)] {
        found.extend(log_shifter(ends, goes_down, is_ascending).map(|layers| ("log-shifter", layers)));
        let spreading = log_shifter(&backward, goes_down, is_ascending);
        found.extend(spreading.map(|layers| ("log-shifter", layers.into_iter().rev().collect())));
    }
    for spare in [None, (bits > 6).then(|| bits - 1)] {
        found.extend(index_swaps(ends, bits, spare).map(|layers| ("delta swaps", layers)));
    }
    if width <= MAX_BENES && !ends[1].is_sorted() {
        let orders: [Vec<usize>; 2] = [(0..bits).collect(), (0..bits).rev().collect()];
        found.extend(orders.iter().map(|order| ("Benes network", benes(ends, order))));
    }
    found.iter_mut().for_each(|(_, layers)| layers.dedup());
    let room = width.next_power_of_two().max(64);
    let is_sound = |layer: &Layer| {
        let mut is_taken = vec![false; room];
        layer.iter().all(|&place| place < room && !std::mem::replace(&mut is_taken[place], true))
    };
    let mut distinct: Vec<(_, Vec<Layer>)> = Vec::new();
    for (name, layers) in found {
        if layers.len() > 2 && layers.iter().all(is_sound) && distinct.iter().all(|known| known.1 != layers) {
            distinct.push((name, layers));
        }
    }
    distinct
}

/// Within each word, stage `n` moves the bits whose distance has bit `n` set. A last stage moves whole words.
fn log_shifter([from, to]: &[Layer; 2], goes_down: bool, is_ascending: bool) -> Option<Vec<Layer>> {
    let sign = if goes_down { 1 } else { -1 };
    let distances = from.iter().zip(to).map(|(&from, &to)| sign * (from as i64 - to as i64));
    let mut least = vec![i64::MAX; from.iter().max()? / 64 + 1];
    distances
        .clone()
        .zip(from)
        .for_each(|(distance, from)| least[from / 64] = distance.min(least[from / 64]));
    let distances: Vec<i64> =
        distances.zip(from).map(|(distance, from)| distance - least[from / 64]).collect();
    let unit = distances.iter().fold(0, |unit, distance| distance.gcd(&unit));
    let digits = distances.iter().max().filter(|&&most| most < 128)?.checked_div(unit)?.ilog2() + 1;
    let layer = |done: u32| {
        let low = |count: u32| (1 << count) - 1;
        let mask = if is_ascending { low(done) } else { !low(digits - done) };
        let place =
            |(&from, distance): (&usize, &i64)| from as i64 - sign * unit * ((distance / unit) & mask);
        from.iter().zip(&distances).map(|bit| usize::try_from(place(bit)).ok()).collect()
    };
    (0..=digits).map(layer).chain([Some(to.clone())]).collect()
}

/// For a permutation that only reorders and inverts the bits of each index, as transposes and DES's do.
///
/// Exchanging two bits of the index is a delta swap. It costs half as much if one of them picks the word, so with a
/// `spare` such bit, all go by way of it.
fn index_swaps([from, to]: &[Layer; 2], bits: usize, spare: Option<usize>) -> Option<Vec<Layer>> {
    let origin = *to.first().filter(|_| from.len() == 1 << bits)?;
    let images: Vec<usize> = (0..bits).map(|bit| to[1 << bit] ^ origin).collect();
    let image = |index: usize| {
        (0..bits).filter(|bit| index >> bit & 1 == 1).fold(origin, |sum, bit| sum ^ images[bit])
    };
    if !images.iter().all(|image| image.is_power_of_two())
        || (0..from.len()).any(|index| image(index) != to[index])
    {
        return None;
    }
    // By bit of the index, as it is now: where it belongs, and whether it is inverted there.
    let mut homes: Vec<(usize, bool)> =
        images.iter().map(|image| (image.ilog2() as usize, origin & image != 0)).collect();
    let mut layers = vec![from.clone()];
    while let Some(wrong) = (0..bits).find(|&bit| homes[bit] != (bit, false)) {
        let (a, b) = match spare {
            Some(spare) if homes[spare].0 != spare => (spare, homes[spare].0),
            Some(spare) => (spare, wrong),
            None => (homes.iter().position(|home| home.0 == wrong)?, wrong),
        };
        let inverts = homes[a].1;
        let flips = usize::from(inverts) * (1 << a | 1 << b);
        let exchange = |&index: &usize| index ^ (((index >> a ^ index >> b) & 1) * (1 << a | 1 << b)) ^ flips;
        layers.push(layers.last()?.iter().map(exchange).collect());
        homes.swap(a, b);
        homes[a].1 ^= inverts && a != b;
        homes[b].1 ^= inverts;
    }
    Some(layers)
}

/// Each level sets one bit of every index, from both ends at once, so that no two that differ only there collide.
fn benes(ends: &[Layer; 2], order: &[usize]) -> Vec<Layer> {
    let mut halves = ends.clone().map(|end| vec![end]);
    for &level in &order[..order.len().saturating_sub(1)] {
        let sides = halves.each_ref().map(|half| &half[half.len() - 1]);
        let owners = sides.map(|side| {
            let mut owners = vec![None; 1 << order.len()];
            side.iter().enumerate().for_each(|(bit, &place)| owners[place] = Some(bit));
            owners
        });
        let mut colours = vec![None; sides[0].len()];
        for first in 0..colours.len() {
            let mut pending = vec![(first, sides[0][first] >> level & 1)];
            while let Some((bit, colour)) = pending.pop() {
                if colours[bit].is_none() {
                    colours[bit] = Some(colour);
                    let partners = (0..2).filter_map(|side| owners[side][sides[side][bit] ^ 1 << level]);
                    pending.extend(partners.map(|partner| (partner, 1 - colour)));
                }
            }
        }
        let coloured = |(place, colour): (&usize, &usize)| place & !(1 << level) | colour << level;
        let next: [Layer; 2] =
            sides.map(|side| side.iter().zip(colours.iter().flatten()).map(coloured).collect());
        halves.iter_mut().zip(next).for_each(|(half, layer)| half.push(layer));
    }
    let [inward, outward] = halves;
    inward.into_iter().chain(outward.into_iter().rev()).collect()
}
