use nexus_syntax::{Dialect, LanguageId, extract};

#[test]
fn every_query_fits_its_grammar() {
    let fits = |id: &LanguageId| std::panic::catch_unwind(|| extract(b"", Dialect::Queried(*id))).is_ok();
    let broken: Vec<_> = LanguageId::all().filter(|id| !fits(id)).map(|id| id.language().name).collect();
    assert_eq!(broken, [""; 0]);
}
