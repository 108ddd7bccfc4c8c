//! Charts, as inline SVG.

use super::escape;

const WIDTH: f64 = 540.0;
const HEIGHT: f64 = 320.0;
/// The plot's edges.
const LEFT: f64 = 58.0;
const RIGHT: f64 = WIDTH - 14.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = HEIGHT - 42.0;

pub struct Axis {
    title: &'static str,
    low: f64,
    high: f64,
    is_logarithmic: bool,
    ticks: Vec<f64>,
    label: fn(f64) -> String,
}

pub struct Chart {
    x: Axis,
    y: Axis,
    marks: String,
    legend: String,
}

impl Axis {
    /// From zero to at least `high`, with ticks no closer than `finest`.
    pub fn linear(title: &'static str, high: f64, finest: f64, label: fn(f64) -> String) -> Axis {
        let decade = 10f64.powf((high / 6.0).log10().floor());
        let step = [1.0, 2.0, 5.0].map(|digit| digit * decade).into_iter().find(|step| high / step <= 6.0);
        let step = step.unwrap_or(10.0 * decade).max(finest);
        let ticks: Vec<f64> = (0..=(high / step).ceil() as u32).map(|nth| f64::from(nth) * step).collect();
        Axis { title, low: 0.0, high: ticks[ticks.len() - 1], is_logarithmic: false, ticks, label }
    }

    /// Round all of the `values`, which are above zero.
    pub fn logarithmic(
        title: &'static str,
        values: impl Iterator<Item = f64>,
        label: fn(f64) -> String,
    ) -> Axis {
        let (low, high) = values
            .fold((f64::MAX, f64::MIN_POSITIVE), |(low, high), value| (low.min(value), high.max(value)));
        let (low, high) = (low.min(high) / 1.4, high * 1.4);
        let digits = if high / low > 300.0 { &[1.0][..] } else { &[1.0, 2.0, 5.0] };
        let decades =
            (low.log10().floor() as i32..=high.log10().ceil() as i32).map(|power| 10f64.powi(power));
        let ticks = decades.flat_map(|decade| digits.iter().map(move |digit| digit * decade));
        Axis {
            title,
            low,
            high,
            is_logarithmic: true,
            ticks: ticks.filter(|tick| (low..=high).contains(tick)).collect(),
            label,
        }
    }

    fn place(&self, value: f64, from: f64, to: f64) -> f64 {
        let scale = |value: f64| if self.is_logarithmic { value.ln() } else { value };
        from + (to - from) * (scale(value) - scale(self.low)) / (scale(self.high) - scale(self.low))
    }
}

impl Chart {
    pub fn new(x: Axis, y: Axis) -> Chart {
        Chart { x, y, marks: String::new(), legend: String::new() }
    }

    fn at(&self, (x, y): (f64, f64)) -> (f64, f64) {
        (self.x.place(x, LEFT, RIGHT), self.y.place(y, BOTTOM, TOP))
    }

    pub fn key(&mut self, class: &str, name: &str) {
        self.legend += &format!(r#"<span><i class="{class}"></i>{}</span>"#, escape(name));
    }

    pub fn line(&mut self, class: &str, name: &str, points: impl Iterator<Item = (f64, f64)>) {
        let points: String =
            points.map(|point| self.at(point)).map(|(x, y)| format!("{x:.1},{y:.1} ")).collect();
        self.marks += &format!(r#"<polyline class="{class}" points="{points}"/>"#);
        self.key(class, name);
    }

    /// A line right across.
    pub fn level(&mut self, class: &str, name: &str, y: f64) {
        self.line(class, name, [(self.x.low, y), (self.x.high, y)].into_iter());
    }

    /// Shades all from `x` on.
    pub fn beyond(&mut self, name: &str, x: f64) {
        let (x, height) = (self.x.place(x, LEFT, RIGHT), BOTTOM - TOP);
        self.marks += &format!(
            r#"<rect class="beyond" x="{x:.1}" y="{TOP}" width="{:.1}" height="{height}"/>"#,
            (RIGHT - x).max(0.0)
        );
        self.key("beyond", name);
    }

    pub fn dot(&mut self, class: &str, radius: f64, point: (f64, f64), tip: &str) {
        let (x, y) = self.at(point);
        self.marks += &format!(
            r#"<circle class="{class}" cx="{x:.1}" cy="{y:.1}" r="{radius}"><title>{}</title></circle>"#,
            escape(tip)
        );
    }

    pub fn figure(self, caption: &str) -> String {
        let Chart { x, y, marks, legend } = self;
        let across = y.ticks.iter().map(|&tick| {
            let (at, label) = (y.place(tick, BOTTOM, TOP), (y.label)(tick));
            format!(r#"<path class="grid" d="M{LEFT} {at:.1}H{RIGHT}"/><text x="{}" y="{:.1}" text-anchor="end">{label}</text>"#, LEFT - 6.0, at + 4.0)
        });
        let down = x.ticks.iter().map(|&tick| {
            let (at, label) = (x.place(tick, LEFT, RIGHT), (x.label)(tick));
            format!(r#"<path class="grid" d="M{at:.1} {TOP}V{BOTTOM}"/><text x="{at:.1}" y="{}" text-anchor="middle">{label}</text>"#, BOTTOM + 16.0)
        });
        let (grid, width, height) = (across.chain(down).collect::<String>(), RIGHT - LEFT, BOTTOM - TOP);
        format!(
            r#"<figure><figcaption>{caption}</figcaption><svg viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{caption}">{grid}
<text x="{}" y="{}" text-anchor="middle">{}</text><text transform="translate(11 {}) rotate(-90)" text-anchor="middle">{}</text>
<svg x="{LEFT}" y="{TOP}" width="{width}" height="{height}" viewBox="{LEFT} {TOP} {width} {height}">{marks}</svg></svg>
<p class="legend">{legend}</p></figure>
"#,
            LEFT + width / 2.0,
            HEIGHT - 6.0,
            x.title,
            TOP + height / 2.0,
            y.title
        )
    }
}
