//! Prints the interval of each audit in a JSON list on standard input, for `benchmarks/audits.py`.

use argmine_debate::Share;

/// Each audited post's truth and probability, and the other posts' probabilities.
type Audit = (Vec<(f64, f64)>, Vec<f64>);

fn main() -> serde_json::Result<()> {
    let audits: Vec<Audit> = serde_json::from_reader(std::io::stdin().lock())?;
    let shares = audits
        .iter()
        .map(|(audited, others)| Share::new(audited, others, (audited.len() + others.len()) as f64));
    serde_json::to_writer(
        std::io::stdout().lock(),
        &shares.map(|share| [share.low, share.high, share.share]).collect::<Vec<_>>(),
    )
}
