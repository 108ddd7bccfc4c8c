//! The buffers between regions, and how deep they must be.
//!
//! Depths come from one periodic schedule in which all regions take equally long over a run. The hardware
//! moves as early as it can, so it does at least as well, and no pattern of stalls can deadlock it.

use std::collections::BTreeMap;

use dashu_ratio::RBig;
use tybec_ir::netlist::{Link, Protocol, Ticks};
use tybec_ir::target::{MemoryKind, Target};
use tybec_ir::{Origin, Type, Value};

use crate::region::{Pattern, Region, Step, Transfer};
use crate::solve::Problem;
use crate::stages::Stages;
use crate::{MAX_BUFFER, Refusal};

/// A queue this short is rounded up to a power of two, which costs no RAM and simplifies its pointers.
const ROUNDED_DEPTH: u64 = 16;

/// The widest item. More fields than this holds take a further channel.
const MAX_BITS: u32 = 4096;

pub struct Channels {
    pub all: Vec<Channel>,
    by_transfer: Vec<usize>,
}

/// Transfers that move on the same ticks, and so share one buffer.
pub struct Channel {
    pub from: usize,
    pub to: usize,
    pub pattern: Pattern,
    pub send_skew: u32,
    pub receive_skew: u32,
    pub fields: Vec<Field>,
    /// The entries of memory for each item.
    pub item_size: u64,
    /// The sender's stage that writes all fields.
    pub write_stage: u32,
    pub kind: MemoryKind,
    pub origin: Origin,
}

pub struct Field {
    pub ty: Option<Type>,
    pub send: Value,
    pub receive: Value,
}

pub fn group(regions: &[Region], transfers: &[Transfer], target: &Target) -> Channels {
    let mut ends = vec![[(0, Value::at(0)); 2]; transfers.len()];
    for (region, &end) in regions.iter().flat_map(|region| region.ends.iter().map(move |end| (region, end))) {
        match region.steps.op(end) {
            Step::Send { transfer, skew } => ends[transfer as usize][0] = (skew, end),
            Step::Receive { transfer, skew } => ends[transfer as usize][1] = (skew, end),
            _ => {}
        }
    }
    let (mut all, mut by_key, mut by_transfer) = (Vec::new(), BTreeMap::new(), Vec::new());
    for (
        index,
        (&Transfer { from, to, pattern, ty, origin }, [(send_skew, send), (receive_skew, receive)]),
    ) in transfers.iter().zip(ends).enumerate()
    {
        // Each look-up needs a read port of its own.
        let table = (pattern == Pattern::Table).then_some(index);
        let bits = ty.map_or(0, Type::bits);
        let (position, width) =
            by_key.entry((from, to, pattern, send_skew, receive_skew, table)).or_insert((all.len(), 0));
        (*position, *width) =
            if *width + bits > MAX_BITS { (all.len(), bits) } else { (*position, *width + bits) };
        let position = *position;
        if position == all.len() {
            let item_size = table.map_or(1, |_| regions[from].length.elements(0));
            let kind = target.memory.kind(item_size, bits);
            all.push(Channel {
                from,
                to,
                pattern,
                send_skew,
                receive_skew,
                fields: Vec::new(),
                item_size,
                write_stage: 0,
                kind,
                origin,
            });
        }
        all[position].fields.push(Field { ty, send, receive });
        by_transfer.push(position);
    }
    Channels { all, by_transfer }
}

impl Channel {
    pub fn bits(&self) -> u32 {
        self.fields.iter().filter_map(|field| field.ty).map(Type::bits).sum()
    }

    fn link(&self, regions: &[Region], stages: &[Stages]) -> Link {
        // An endless stream has one such item, and no tick that ends it.
        const NEVER: u64 = 1 << 62;
        let [sent, received] =
            [self.from, self.to].map(|region| regions[region].length.count().map(u64::from));
        let at = |skew: u32, every: u64, phase: u64| Ticks { first: u64::from(skew) + phase, every };
        let (send_every, receive_every, items) = match self.pattern {
            Pattern::Queue { keep, hold } => {
                (keep.into(), hold.into(), sent.map(|count| count / u64::from(keep)))
            }
            Pattern::Prefix(items) => (1, 1, Some(items.into())),
            Pattern::Token | Pattern::Table => (sent.unwrap_or(NEVER), received.unwrap_or(NEVER), Some(1)),
        };
        let (send_first, send_last) =
            (at(self.send_skew, send_every, 0), at(self.send_skew, send_every, send_every - 1));
        let acquire = at(self.receive_skew, receive_every, 0);
        let (reserve, commit, release, release_stage) = match self.pattern {
            Pattern::Queue { .. } | Pattern::Prefix(_) => (send_last, send_last, acquire, 0),
            Pattern::Token => (send_first, send_first, acquire, 0),
            Pattern::Table => {
                let read_stage = stages[self.to].of[self.fields[0].receive.position()];
                (send_first, send_last, at(self.receive_skew, receive_every, receive_every - 1), read_stage)
            }
        };
        let (commit_latency, release_latency) = (self.write_stage + 1, release_stage + 1);
        Link {
            from: self.from,
            to: self.to,
            items,
            capacity: 1,
            reserve,
            commit,
            acquire,
            release,
            commit_latency,
            release_latency,
        }
    }
}

impl Channels {
    pub fn of(&self, transfer: u32) -> &Channel {
        &self.all[self.index_of(transfer)]
    }

    pub fn index_of(&self, transfer: u32) -> usize {
        self.by_transfer[transfer as usize]
    }

    /// A link for each channel, and the regions that read one which has just become block RAM.
    pub fn size(
        &mut self,
        regions: &[Region],
        stages: &[Stages],
        target: &Target,
        protocol: Protocol,
    ) -> Result<(Vec<Link>, Vec<usize>), Refusal> {
        let paces = paces(regions, stages)?;
        for channel in &mut self.all {
            let sent = channel.fields.iter().map(|field| stages[channel.from].of[field.send.position()]);
            channel.write_stage = sent.max().unwrap_or(0);
        }
        let mut links: Vec<Link> = self.all.iter().map(|channel| channel.link(regions, stages)).collect();
        // What passes between a finite region and an endless one passes once.
        let is_periodic =
            |link: &Link| regions[link.from].length.is_endless() == regions[link.to].length.is_endless();
        let mut starts = vec![0; regions.len()];
        let mut periodic: Vec<usize> = (0..links.len()).filter(|&index| is_periodic(&links[index])).collect();
        periodic.sort_by_key(|&index| links[index].to);
        let lead = |link: &Link| {
            gap(link, &paces, (link.from, link.commit), (link.to, link.acquire))
                + i64::from(link.commit_latency)
        };
        let spacing = |link: &Link| &paces[link.from] * RBig::from(link.reserve.every);
        for link in periodic.iter().map(|&index| &links[index]) {
            starts[link.to] = starts[link.to].max(starts[link.from] + lead(link));
        }
        let mut problem = Problem::new(starts);
        for &index in &periodic {
            let (link, bits) = (&links[index], u64::from(self.all[index].bits()) * self.all[index].item_size);
            problem.require(link.from as u32, link.to as u32, lead(link));
            let weight = whole((RBig::from(bits << 12) / spacing(link)).ceil());
            problem.hold(link.from as u32, &[(link.to as u32, 0)], weight.clamp(1, 1 << 40));
        }
        let starts = problem.minimize(0);
        for index in periodic {
            let link = &links[index];
            let last_use = gap(link, &paces, (link.to, link.release), (link.from, link.reserve))
                + i64::from(link.release_latency);
            let lifetime = RBig::from(starts[link.to] - starts[link.from] + last_use);
            let needed = whole((lifetime / spacing(link)).ceil()).max(1) as u64;
            links[index].capacity = match self.all[index].pattern {
                // A second table fills while the first is read; a third would only hide a few cycles.
                Pattern::Table if !protocol.no_stall => needed.min(2),
                Pattern::Table => needed.next_power_of_two(),
                _ if needed <= ROUNDED_DEPTH => needed.next_power_of_two(),
                _ => needed,
            };
        }
        let mut slower = Vec::new();
        for (channel, link) in self.all.iter_mut().zip(&links) {
            let depth = link.capacity.saturating_mul(channel.item_size);
            if depth > MAX_BUFFER {
                return Err(Refusal::BufferTooDeep(channel.origin, depth));
            }
            if (channel.kind, target.memory.kind(depth, channel.bits()))
                == (target.memory.small_kind(), MemoryKind::Block)
            {
                channel.kind = MemoryKind::Block;
                slower.push(channel.to);
            }
        }
        slower.sort_unstable();
        slower.dedup();
        Ok((links, slower))
    }
}

/// The cycles between each region's ticks in the periodic schedule.
fn paces(regions: &[Region], stages: &[Stages]) -> Result<Vec<RBig>, Refusal> {
    let elements = |region: &Region| RBig::from(region.length.rate().0) / RBig::from(region.length.rate().1);
    let ticks = |region: &Region| {
        region.ticks().filter(|_| !region.overlaps).map_or_else(|| elements(region), RBig::from)
    };
    let longest = |is_endless: bool, work: &dyn Fn(&Region) -> RBig| {
        let alike = regions.iter().zip(stages).filter(|(region, _)| region.length.is_endless() == is_endless);
        alike.map(|(region, stages)| work(region) * RBig::from(stages.interval)).max().unwrap_or_default()
    };
    if let Some(lead) = regions.iter().find(|region| region.overlaps) {
        for (region, stages) in regions
            .iter()
            .zip(stages)
            .filter(|(region, _)| region.length.is_endless() == lead.length.is_endless())
        {
            let cycles = ticks(region) * RBig::from(stages.interval);
            if cycles > elements(lead) {
                let origin =
                    stages.slowest_loop.first().copied().unwrap_or(region.steps.origin(region.ends[0]));
                return Err(Refusal::TooSlow {
                    origin,
                    cycles: whole(cycles.ceil()) as u64,
                    allowed: lead.length.rate().0,
                });
            }
        }
    }
    let periods =
        [false, true].map(|is_endless| (longest(is_endless, &elements), longest(is_endless, &ticks)));
    let pace = |region: &Region| {
        let (without_drain, with_drain) = &periods[usize::from(region.length.is_endless())];
        (without_drain / elements(region)).min(with_drain / ticks(region))
    };
    Ok(regions.iter().map(pace).collect())
}

/// The most by which an item's tick in one region follows its tick in another, were both to start together.
fn gap(link: &Link, paces: &[RBig], later: (usize, Ticks), earlier: (usize, Ticks)) -> i64 {
    let time = |(region, ticks): (usize, Ticks), item: u64| {
        &paces[region] * RBig::from(ticks.first + item * ticks.every)
    };
    // Both are linear in the item, so the first or the last is the worst.
    let items = [0, link.items.map_or(0, |items| items - 1)];
    let worst = items.map(|item| whole((time(later, item) - time(earlier, item)).ceil()));
    // A tick whose time is a fraction waits for the next cycle.
    worst[0].max(worst[1]) + i64::from(!paces[later.0].denominator().is_one())
}

fn whole(number: tybec_ir::Int) -> i64 {
    const HUGE: i64 = 1 << 56;
    let clamped = number.clamp((-HUGE).into(), HUGE.into());
    clamped.try_into().expect("it was clamped")
}
