//! PyTorch operators. They check their tensors, and call the operations of the C.

use serde_json::{Map, Value as Json, json};
use tybec_driver::ir::{Fault, Type};

use crate::operation::Variant;
use crate::{Extension, File, Operation, Port};

/// The module, which needs [`crate::c::sources`] beside it.
pub fn module(extension: &Extension) -> Result<File, Fault> {
    if extension.operations.is_empty() {
        let remedy = "add one, such as `<operation name=\"mac\" tensors=\"a[i], b[i], c[i] -> [i]\" instructions=\"mac\"/>`";
        return Err(extension
            .set
            .root
            .fault("PyTorch's operators come from `<operation>`s, and there is none", remedy));
    }
    let operations = extension.operations.iter().map(|operation| describe(extension, operation));
    let operations = format!("{:#}", operations.collect::<Result<Json, _>>()?);
    let text = extension.fill(include_str!("operators.py")).replace("$OPERATIONS", &operations);
    Ok(extension.file("_torch.py", text))
}

fn describe(extension: &Extension, operation: &Operation) -> Result<Json, Fault> {
    let dtype = |port: &Port| {
        dtype(port.ty).ok_or_else(|| {
            let message = format!("PyTorch has no tensors of `{}`", port.ty);
            Fault::new(operation.bytes.clone(), message, "use `i8` to `i64`, `ui8`, or a usual float")
        })
    };
    let variant = |variant: &Variant| {
        let instruction = &extension.instructions[variant.instruction];
        let inputs = operation.arguments(instruction).map(|(_, port)| dtype(port));
        Ok(json!({
            "inputs": inputs.collect::<Result<Json, Fault>>()?,
            "output": dtype(&instruction.outputs[0])?,
            "function": format!("{}_{}", extension.name, operation.function(instruction)),
        }))
    };
    let tensors = operation.tensors.iter();
    let tensors =
        tensors.filter_map(|tensor| Some((tensor.name.clone()?, String::from_iter(&tensor.indices).into())));
    Ok(json!({
        "name": operation.name,
        "tensors": tensors.collect::<Map<String, Json>>(),
        "indices": String::from_iter(operation.indices()),
        "result": String::from_iter(&operation.result),
        "variants": operation.variants.iter().map(variant).collect::<Result<Json, Fault>>()?,
    }))
}

fn dtype(ty: Type) -> Option<String> {
    let name = ty.to_string();
    match &name[..] {
        "i8" | "i16" | "i32" | "i64" | "ui8" => Some(name.replace('i', "int")),
        "float16" | "bfloat16" | "float32" | "float64" => Some(name),
        _ => None,
    }
}
