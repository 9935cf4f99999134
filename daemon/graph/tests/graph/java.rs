//! Tests the import graph of Java projects.

use crate::project::{check_commands, check_links, check_problems};

#[test]
fn types_are_matched_by_full_name_and_only_where_they_are_used() {
    let project = r#"
--- core/src/main/java/a/Used.java
package a; public class Used { public static class Inner {} }
--- core/src/main/java/a/Unused.java
package a; public class Unused {}
--- core/src/main/java/a/Statics.java
package a; public class Statics { public static int one() { return 1; } }
--- core/src/main/java/c/Full.java
package c; public class Full {}
--- app/src/main/java/b/List.java
package b; class List {}
--- app/src/main/java/b/Item.java
package b; class Item {}
--- app/src/main/java/b/Near.java
package b; class Near {} class Second {}
--- app/src/main/java/b/App.java
package b;
import a.*;
import java.util.List;
import static a.Statics.one;
/** {@link Unused} */
class App<Item> { Used.Inner inner; List<Item> items; Second second; Object o = new c.Full(); String s = "Unused"; }"#;
    check_links(
        project,
        &[
            "app/src/main/java/b/App.java -> app/src/main/java/b/Near.java",
            "app/src/main/java/b/App.java -> core/src/main/java/a/Statics.java",
            "app/src/main/java/b/App.java -> core/src/main/java/a/Used.java",
            "app/src/main/java/b/App.java -> core/src/main/java/c/Full.java",
        ],
    );
}

#[test]
fn of_two_classes_with_one_name_the_own_module_has_the_right_one() {
    let project = "
--- one/src/main/java/a/Util.java
package a; class Util {}
--- two/src/main/java/a/Util.java
package a; class Util {}
--- two/src/test/java/a/UtilTest.java
package a; class UtilTest { @Test void t() { new Util(); } }
--- settings.gradle
--- gradlew";
    check_links(project, &["two/src/test/java/a/UtilTest.java -> two/src/main/java/a/Util.java"]);
    check_commands(project, "two/src/main/java/a/Util.java", &["./gradlew :two:test --tests a.UtilTest"]);
}

#[test]
fn maven_builds_what_a_module_needs() {
    let project = "
--- pom.xml
<project><modules><module>app</module></modules></project>
--- app/pom.xml
<project/>
--- app/src/main/java/a/App.java
package a; public class App {}
--- app/src/test/java/b/AppTest.java
package b;
import a.App;
import a.Typo;
import a.AutoValue_App;
class AppTest { @Test void t() { new App(); } }";
    check_commands(
        project,
        "app/src/main/java/a/App.java",
        &["mvn test -pl app -am -Dsurefire.failIfNoSpecifiedTests=false -Dtest=b.AppTest"],
    );
    check_problems(project, &["app/src/test/java/b/AppTest.java:3 a.Typo"]);
}
