//! Lists by small integer key, in two flat arrays.

pub struct Groups<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T: Copy + Default> Groups<T> {
    /// A counting sort, which calls `pairs` twice. Items keep their order.
    pub fn new<I: Iterator<Item = (usize, T)>>(keys: usize, pairs: impl Fn() -> I) -> Groups<T> {
        let mut starts = vec![0u32; keys + 2];
        pairs().for_each(|(key, _)| starts[key + 2] += 1);
        (2..starts.len()).for_each(|key| starts[key] += starts[key - 1]);
        let mut items = vec![T::default(); starts[keys + 1] as usize];
        pairs().for_each(|(key, item)| {
            items[starts[key + 1] as usize] = item;
            starts[key + 1] += 1;
        });
        Groups { starts, items }
    }

    pub fn of(&self, key: usize) -> &[T] {
        &self.items[self.starts[key] as usize..self.starts[key + 1] as usize]
    }
}
