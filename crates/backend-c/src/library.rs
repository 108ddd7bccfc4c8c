//! Several designs in one file, which share their helpers.

use std::collections::BTreeSet;

use tybec_ir::{Design, Sources};

use crate::helper::Helper;
use crate::signature::{self, Part};
use crate::{Expand, without_helpers};

/// A static function for each finite design, with the name beside it. `top` starts the names that they share.
pub fn library(functions: &[(&str, &Design, &dyn Sources)], top: &str, expand: Expand) -> String {
    let (mut helpers, mut definitions) = (BTreeSet::new(), String::new());
    for &(name, design, sources) in functions {
        let (source, needed) = without_helpers(design, &[], name, sources, u32::MAX);
        if needed.contains(&Helper::Wide) {
            definitions += &format!("typedef {top}_wide {name}_wide;\n");
        }
        // A definition takes its linkage from the declaration before it.
        let parameters = signature::parameters(&design.interface, name, Part::Whole, false);
        definitions += &format!("static void {name}({});\n", parameters.join(", "));
        definitions += &(source.code.replace("tybec_table", &format!("{name}_table")) + "\n");
        helpers.extend(needed);
    }
    let mut code = String::from("#include <stdint.h>\n#include <stdlib.h>\n#include <string.h>\n\n");
    if helpers.contains(&Helper::Wide) {
        code += &format!("typedef struct {{ uint64_t low, high; }} {top}_wide;\n");
    }
    helpers.iter().for_each(|helper| code += &helper.definition(top, expand));
    code + &definitions
}
