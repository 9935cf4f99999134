//! Checks how an edit of a signature is classified in the languages other than JS/TS.

use crate::languages::kind_of_edit;

/// Checks one case per line: the expected kind, then code with an edit written as `<<old~new>>`. `¶` is a line break.
fn check(path: &str, start: &str, cases: &str) {
    let wrong = cases.trim().lines().filter_map(|case| {
        let (expected, code) = case.trim().split_once(' ').expect("a case starts with its kind");
        let code = format!("{start}{}", code.trim().replace('¶', "\n"));
        let side = |at: usize| -> String {
            let pieces = code.split("<<").flat_map(|piece| piece.split(">>"));
            pieces.map(|piece| piece.split('~').nth(at).unwrap_or(piece)).collect()
        };
        let found = kind_of_edit(path, &side(0), &side(1));
        (found != expected).then(|| format!("{found}, not {}", case.trim()))
    });
    assert_eq!(wrong.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_python_function_breaks_only_the_calls_that_no_longer_fit() {
    let cases = r##"
        extension def f(a<<~, *, b=1>>): pass
        extension def f(a, *, <<~b=1, >>c=1): pass
        extension def f(a<<~=None>>): pass
        extension def f(*, a<<~=None>>): pass
        extension def f(a, <<*, ~>>c=1): pass
        extension def f(a, <</, ~>>c=1): pass
        extension def f(a<<~, *rest, **more>>): pass
        extension def f(a, <<~b=1, >>**more): pass
        body      def f(a=<<1~2>>): pass
        body      def f(*<<a~b>>, **<<c~d>>): pass
        body      def f(*, <<a, b~b, a>>): pass
        break     def f(a<<=1~>>): pass
        break     def f(<<a~b>>): pass
        break     def f(<<a, b~b, a>>): pass
        break     def f(a<<, b=1~>>): pass
        break     def f(a<<~, *, c>>): pass
        break     def f(a, <<~*, >>c=1): pass
        break     def f(a<<~, />>): pass
        break     def f(a, <<~b=1, >>*rest): pass
        break     def f(a<<, **more~>>): pass
        break     <<~async >>def f(): pass
        body      <<~@functools.lru_cache(8)¶>>def f(a): pass
        body      @app.get("/a"<<~, tags=["x"]>>)¶def f(): pass
        break     def f(a: Literal["#fff"<<, "#000"~>>]): return <<1~2>>
        body      <<~@retry(3)¶>>def f(): pass
        break     <<~@dataclass¶>>class C:¶ a: int
        extension class C<<~(Mixin)>>: pass
        break     class C(A<<, B~>>): pass
        break     <<~@contextmanager¶>>def f(): pass
        break     class C:¶ <<~@property¶ >>def m(s): pass
        extension class C:¶ def m(s): pass<<~¶ def n(s, a): pass>>
        extension class C:¶ def __init__(s, a<<~=1>>): pass
        break     class C:¶ def m(s<<~, a>>): pass
        break     class C:¶ class D:¶  def m(s<<~, a>>): pass¶  def n(s, a): pass
        body      class C<<(object)~>>: pass"##;
    check("a.py", "", cases);
}

#[test]
fn a_python_annotation_breaks_only_with_the_code_behind_it() {
    let cases = r#"
        extension def f(a<<~: int>>)<<~ -> None>>: <<g~h>>()
        extension def f(a: <<Sequence~Iterable>>) -> <<A~B>>: g()
        extension def f(a: int<<~ | None>>): <<g~h>>()
        extension def f(a: <<int~object>>): <<g~h>>()
        body      def f(a: <<t.Optional["A"]~None | A>>): <<g~h>>()
        body      def f(a: int) -> A: <<g~h>>()
        break     def f(a: <<int~str>>): <<g~h>>()
        break     def f() -> A<<~ | None>>: <<g~h>>()
        extension X<<~: Final>> = 1
        break     class C(TypedDict):¶ a: <<int~str>>"#;
    check("a.py", "", cases);
}

#[test]
fn the_fields_of_a_python_record_are_its_parameters() {
    let cases = r#"
        break     class C(BaseModel):¶ a: int<<~¶ b: int>>
        break     class C(BaseModel):¶ a: int<<~¶ b: int = Field(..., description="no default")>>
        break     class C(BaseModel):¶ a: int<<~¶ b: int = pydantic.Field(gt=0)>>
        break     class C(BaseModel):¶ a: int = Field(<<1~...>>)
        break     class C(BaseModel):¶ a: int<< = 1~>>
        break     class C(BaseModel):¶ a: <<int~str>> = 1
        extension class C(BaseModel):¶ <<~b: int = 1¶ >>a: int
        extension class C(BaseModel):¶ a: int<<~¶ b: int = Field(None, gt=0)>>
        extension class C(BaseModel):¶ a: int<<~¶ b: list = Field(default_factory=list)>>
        extension class C(BaseModel):¶ a: int<<~¶ b: Annotated[int, Field(default=1)]>>
        body      class C(BaseModel):¶ a: int<<~¶ _b: int>>
        extension @dataclass¶class C:¶ a: int<<~ | None = None>>
        break     @dataclass¶class C:¶ a: int<<~¶ _b: int>>
        break     @dataclass(<<eq~frozen>>=True)¶class C:¶ a: int"#;
    check("a.py", "", cases);
}

#[test]
fn a_go_caller_sees_types_and_no_names() {
    let cases = r#"
        body      func F(<<a~_>> int) {}
        body      func (<<x~y>> *X) F() {}
        body      func F(a<< int~>>, b int) {}
        body      func F() <<error~(err error)>> {}
        body      type T interface{ M(<<a int~int>>) }
        body      type T struct{ A int<<~ `json:"a"`>> }
        nothing   func F(a map[string]<<interface{}~any>>) {}
        body      func F() { g("<<interface{}~any>>") }
        extension func F(a int<<~, o ...O>>) error {}
        break     type T interface{ M(<<~o ...O>>) }
        break     func F(a<<~, b>> int) {}
        break     func F(a<<, b~>> int) {}
        break     func F(<<a int, b bool~b bool, a int>>) {}
        break     func F(<<a, b~b, a>> int) {}
        break     func F(a <<...~>>int) {}
        break     func F(<<int)~) int>> {}
        break     func F()<<~ error>> {}
        break     func F(g func(a<<~, b>> int)) {}
        break     func (x <<~*>>X) F() {}"#;
    check("a.go", "package a\n", cases);
}

#[test]
fn a_rust_or_java_caller_does_not_see_parameter_names_or_advisory_attributes() {
    let cases = r#"
        body      fn f(<<a~_a>>: u8, <<~mut >>b: u8) {}
        body      <<~#[inline] #[allow(unused)] >>pub fn f() {}
        body      trait T { fn f(<<~mut >>self) {} }
        extension pub <<~const >>fn f() {}
        extension pub<<(crate)~>> fn f() {}
        extension <<~pub >>struct S { a: u8 }
        extension #[derive(<<~Clone, >>Debug)] struct S;
        extension <<~#[derive(Clone)] >>pub enum E { A }
        break     #[derive(<<Clone, ~>>Debug)] struct S;
        break     fn f(<<a: u8, b~b: u8, a>>: u8) {}
        break     <<const ~>>fn f() {}
        break     pub<<~(crate)>> fn f() {}
        break     pub(<<crate~super>>) fn f() {}
        break     pub struct S { <<pub ~>>a: u8 }
        break     trait T { fn f(&<<~mut >>self); }
        break     fn f(a: &<<~mut >>u8) {}
        break     <<~#[cfg(unix)] >>fn f() {}"#;
    check("a.rs", "", cases);
    let cases = "
        body  class A { <<~@Override >>public void m(int <<a~b>>) {} }
        body  class A { <<~@Transactional >>public <<~synchronized >>void m(<<~final @Nonnull >>int a) {} }
        extension class A <<~implements Serializable >>{}
        break class A implements B<<, C~>> {}
        break class A { void m(<<int~long>> a) {} }
        break class A { void m(int <<a, int b~b, int a>>) {} }
        break record A(int <<a~b>>) {}";
    check("A.java", "", cases);
}
