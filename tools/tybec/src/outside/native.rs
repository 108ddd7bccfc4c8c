//! Runs the generated C.

use tybec_driver::ir::{Column, Design, Int, eval};

use super::Tool;
use crate::Project;
use crate::failure::Result;
use crate::files::Folder;
use crate::problem::Filter;

/// Built for inputs of one set of lengths.
pub struct Program<'a> {
    design: &'a Design,
    folder: &'a Folder,
    padded_horizon: u64,
    /// Its C takes packed bits, and has a `main` of its own.
    filter: Option<&'a Filter>,
}

impl<'a> Program<'a> {
    /// `CC` and `CFLAGS` choose the compiler and add to its options.
    pub fn compile(project: &'a Project, folder: &'a Folder, inputs: &[Column]) -> Result<Program<'a>> {
        let (design, top) = (project.build.runnable(project.compiler)?, &project.top);
        let (interface, horizon) = (&design.interface, eval::horizon(&design.interface, inputs));
        let padded_horizon = design.padded_horizon(horizon);
        let input_sizes: Vec<usize> =
            eval::pad(interface, inputs, padded_horizon).iter().map(|column| column.len()).collect();
        let output_sizes: Vec<usize> = (0..interface.outputs.len())
            .map(|index| interface.output_elements(index, horizon) as usize)
            .collect();
        project.write_c(folder)?;
        let main = match project.filter() {
            Some(filter) => filter.harness(top, &inputs[0]),
            None => tybec_backend_c::harness(interface, top, &input_sizes, &output_sizes),
        };
        folder.write_bytes("tybec_main.c", main)?;
        let [compiler, flags] = ["CC", "CFLAGS"].map(|name| std::env::var(name).unwrap_or_default());
        let mut compiler = compiler.split_whitespace();
        let tool = Tool { program: compiler.next().unwrap_or("cc"), install: "sudo apt-get install gcc" };
        let source = format!("{top}.c");
        let options = compiler.chain(["-std=c11", "-O2"]).chain(flags.split_whitespace());
        tool.run(folder.path(), options.chain([&source, "tybec_main.c", "-o", "tybec_main", "-lm"]))?;
        Ok(Program { design, folder, padded_horizon, filter: project.filter() })
    }

    pub fn run(&self, inputs: &[Column]) -> Result<Vec<Column>> {
        let interface = &self.design.interface;
        let start = || Tool { program: "./tybec_main", install: "" }.run(self.folder.path(), [""; 0]);
        if let Some(filter) = self.filter {
            self.folder.write_bytes("in0.bin", filter.padded_bytes(&inputs[0]))?;
            start()?;
            let mut output = filter.elements(&self.folder.read("out0.bin")?);
            output.resize(interface.output_elements(0, inputs[0].len() as u64) as usize, Int::ZERO);
            return Ok(vec![output]);
        }
        for (index, (input, column)) in
            interface.inputs.iter().zip(eval::pad(interface, inputs, self.padded_horizon)).enumerate()
        {
            self.folder.write_bytes(&format!("in{index}.bin"), column.to_bytes(input.ty))?;
        }
        start()?;
        let outputs = interface.outputs.iter().enumerate();
        outputs
            .map(|(index, output)| {
                Ok(Column::from_bytes(output.ty, &self.folder.read(&format!("out{index}.bin"))?))
            })
            .collect()
    }
}
