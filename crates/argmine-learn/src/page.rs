//! The pages that `evaluate`, `pairs` and `explain` write. Each is one file, with no script.

use minijinja::Environment;
use minijinja::value::Serde;

macro_rules! templates {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../templates/", $name)))),*] };
}

pub(crate) fn render(template: &str, content: &impl serde::Serialize) -> String {
    let mut templates = Environment::new();
    templates.add_filter("points", |share: f64| format!("{:.1}", 100.0 * share));
    let sources = templates!(
        "page.html",
        "evaluation.html",
        "curve.html",
        "explanations.html",
        "pairs.html",
        "map.html"
    );
    let added = sources.into_iter().try_for_each(|(name, source)| templates.add_template(name, source));
    let page = added
        .and_then(|()| templates.get_template(template)?.render(Serde(content)))
        .expect("the templates are valid");
    // XML allows almost no control character.
    page.replace(|letter: char| letter.is_control() && !"\t\r\n".contains(letter), "\u{fffd}")
}
