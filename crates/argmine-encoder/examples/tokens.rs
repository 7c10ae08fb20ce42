//! Prints token ids, to compare with another tokenizer: `tokens FOLDER < texts.json`.

use argmine_encoder::{Config, Tokenizer};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = std::path::PathBuf::from(std::env::args().nth(1).ok_or("give a model's folder")?);
    let tokenizer = Tokenizer::read(&folder, &Config::read(&folder)?)?;
    let texts: Vec<String> = serde_json::from_reader(std::io::stdin().lock())?;
    let ids: Vec<_> = texts.iter().map(|text| tokenizer.encode(text, None).ids).collect();
    Ok(serde_json::to_writer(std::io::stdout().lock(), &ids)?)
}
