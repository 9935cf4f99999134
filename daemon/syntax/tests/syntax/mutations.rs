//! Checks that no change to a token is mistaken for formatting.

use nexus_syntax::{Dialect, Outline, outline};

/// The sources to mutate, with a space between tokens. Imports are on the first line only.
const SOURCES: [&str; 2] = [
    "import A , { b , type C } from 'a' ; import * as d from 'd' with { type : 'json' } ; export { b as e } ; export * from 'f' ;
    @ Controller ( 'a' ) @ Guards ( A , b ) export abstract class X < T = 1 > extends A < T > implements C {
        @ Input ( ) static readonly a ? : T = 1 ; #b = 2 ; accessor c = 3 ; static { b ( 1 ) ; }
        constructor ( @ Inject ( A ) private d : A , e = 2 ) { super ( e ) ; }
        @ Get ( ':id' ) async * f ( { g , h = 1 } : C , ... i : T [ ] ) { yield await g ?. h ?? i ! ; }
    }
    @ Page ( { path : '/' } ) export default class { get a ( ) { return /a+/g ; } }
    export @ Late ( 1 ) class Y { }
    export interface I < in T > extends C { a : 'x' | 'y' ; b ? ( c : T ) : void ; [ k : string ] : unknown ; new ( ) : T }
    type M < T > = { readonly [ K in keyof T ] ? : T [ K ] extends infer U ? U : never } & C ;
    export enum E { A = 1 , B = 1 << 2 }
    namespace N { export const a = 1 ; }
    declare global { interface Window { a : 1 } }",
    "'use client' ; import { memo } from 'react' ; const fs = require ( 'fs' ) ; exports . a = fs ;
    export const View = memo ( ( { a , b } : Props ) => { const [ c , set ] = useState < 1 > ( 0 ) ;
        return < div id = 'a' { ... b } on = { ( ) => set ( c + 1 ) } > some text { a && < b /> } </ div > ; } ) ;
    View . displayName = `view ${ a . b } end` ;
    let { p , q : [ r ] } = load ( ) , s = 10n ;
    function f ( this : A , a : unknown ) : a is A { out : for ( let i = 0 ; i < 2 ; i ++ ) { if ( ! a ) continue out ; }
        try { throw new Error ( 'a' ) ; } catch ( e ) { return typeof e === 'b' ; } finally { a = - 1.5 ; } }
    export default { a : [ 1 , 2 ] as const , b ( ) { return import ( 'b' ) ; } } satisfies C ;
    switch ( s ) { case 1 : f ( p | r ) ; break ; default : delete p . a ; }",
];

/// Punctuation that a formatter may add or drop.
const OPTIONAL_PUNCTUATION: [&str; 5] = ["(", ")", ",", ";", "|"];
/// Keywords that change a file's exports rather than the hash of a declaration.
const EXPORT_KEYWORDS: [&str; 3] = ["export", "default", "declare"];

fn declarations_and_code(outline: &Outline) -> (Vec<(&str, u64)>, u64) {
    (outline.entries.iter().map(|entry| (entry.name.as_str(), entry.fingerprint.whole)).collect(), outline.module_code)
}

#[test]
fn a_token_that_is_replaced_added_or_dropped_is_never_formatting() {
    let (mut random, mut parsed) = (fastrand::Rng::with_seed(1), 0);
    for source in SOURCES {
        let old = outline(source.as_bytes(), Dialect::Tsx).expect("valid source");
        let tokens: Vec<_> = source.split_whitespace().collect();
        let first_line = source.lines().next().map_or(0, |line| line.split_whitespace().count());
        let significant: Vec<_> =
            tokens.iter().copied().filter(|token| !OPTIONAL_PUNCTUATION.contains(token)).collect();
        for (at, &token) in tokens.iter().enumerate().filter(|(_, token)| !OPTIONAL_PUNCTUATION.contains(token)) {
            let other = significant[random.usize(..significant.len())];
            let respelt = token.replacen(|c: char| c.is_ascii_alphabetic(), "z", 1).replace(['0', '1', '2'], "7");
            // A property key hashes the same with or without quotes, so such an edit is skipped.
            let edits = ["", &respelt, other, &format!("{other} {token}")].map(str::to_owned);
            for edit in edits.iter().filter(|edit| edit.trim_matches('\'') != token.trim_matches('\'')) {
                let text = [&tokens[..at], &[edit], &tokens[at + 1..]].concat().join(" ");
                let Some(new) = outline(text.as_bytes(), Dialect::Tsx) else { continue };
                parsed += 1;
                assert_ne!(old.all_code, new.all_code, "{token} became {edit:?} in {text}");
                if at > first_line && !EXPORT_KEYWORDS.contains(&token) && !EXPORT_KEYWORDS.contains(&other) {
                    assert_ne!(declarations_and_code(&old), declarations_and_code(&new), "{token}, {edit:?}: {text}");
                }
            }
        }
    }
    assert!(parsed > 300, "only {parsed} edits parse");
}
