"""pytest-lsp drives `tybec lsp`, which the variable TYBEC names, as an editor would."""

import json
import os
import subprocess

import pytest
import pytest_lsp
from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pytest_lsp import ClientServerConfig, LanguageClient

TYBEC = os.environ["TYBEC"]
OPTIONS = ["--device", "xc7a100t"]
pytestmark = pytest.mark.asyncio

KERNEL = """# Größe 😀
const N = 48

fn scale(sample: i16) -> i16 {
  sample * sample
}

fn main(x: i16[N]) -> (y: i16[N], total: i16) {
  y = for i in N edge zero {
    before = x[i-1]
    scale(x[i]) + before
  }
  total = sum(y)
}
"""

IR = """#include "sizes.h"
define void @square(i16 %a, i16 %b) pipe {
  /* 😀é */ i16 %b = mul i16 %a, %a
}
define void @main() {
  %in = alloca [N x i16]
  %out = alloca [N x i16]
  %a = streamread i16, i16* %in
  call @square(i16 %a, i16 %result)
  streamwrite i16 %result, i16* %out
}
"""


@pytest_lsp.fixture(
    params=["neovim", "visual-studio-code"], config=ClientServerConfig([TYBEC, "lsp", *OPTIONS])
)
async def client(request, lsp_client: LanguageClient):
    await lsp_client.initialize_session(types.InitializeParams(pytest_lsp.client_capabilities(request.param)))
    yield
    await lsp_client.shutdown_session()


def units(text):
    return len(text.encode("utf-16-le")) // 2


class Buffer:
    """A document, as the editor has it."""

    def __init__(self, client, path, text):
        self.client, self.path, self.text, self.version = client, path, text, 1
        self.id = types.TextDocumentIdentifier(path.as_uri())
        path.write_text(text)
        item = types.TextDocumentItem(self.id.uri, path.suffix[1:], self.version, text)
        client.text_document_did_open(types.DidOpenTextDocumentParams(item))

    def position(self, offset):
        lines = self.text[:offset].split("\n")
        return types.Position(len(lines) - 1, units(lines[-1]))

    def offset(self, position):
        return next(offset for offset in range(len(self.text) + 1) if self.position(offset) == position)

    def at(self, marked):
        """The place of the `^` in a piece of the text."""
        offset = self.text.index(marked.replace("^", "")) + marked.index("^")
        return {"text_document": self.id, "position": self.position(offset)}

    def under(self, span):
        return self.text[self.offset(span.start) : self.offset(span.end)]

    def replace(self, old, new):
        start = self.text.index(old)
        span = types.Range(self.position(start), self.position(start + len(old)))
        self.text, self.version = self.text.replace(old, new, 1), self.version + 1
        changed = types.VersionedTextDocumentIdentifier(version=self.version, uri=self.id.uri)
        change = types.TextDocumentContentChangePartial(range=span, text=new)
        self.client.text_document_did_change(types.DidChangeTextDocumentParams(changed, [change]))

    def edited(self, edits):
        text = self.text
        for edit in sorted(edits, key=lambda edit: -self.offset(edit.range.start)):
            text = text[: self.offset(edit.range.start)] + edit.new_text + text[self.offset(edit.range.end) :]
        return text

    async def diagnostics(self):
        # They are published before the second request after an edit is read.
        for _ in range(2):
            await self.definition("^")
        return list(self.client.diagnostics[self.id.uri])

    async def hover(self, marked):
        return (
            await self.client.text_document_hover_async(types.HoverParams(**self.at(marked)))
        ).contents.value

    async def definition(self, marked):
        return await self.client.text_document_definition_async(types.DefinitionParams(**self.at(marked)))

    async def references(self, marked, declaration=True):
        parameters = types.ReferenceParams(context=types.ReferenceContext(declaration), **self.at(marked))
        return [
            place.range.start.line for place in await self.client.text_document_references_async(parameters)
        ]

    async def rename(self, marked, name):
        parameters = types.RenameParams(new_name=name, **self.at(marked))
        return (await self.client.text_document_rename_async(parameters)).changes

    async def completions(self, marked):
        items = await self.client.text_document_completion_async(types.CompletionParams(**self.at(marked)))
        return {item.label: item for item in items}

    def command_line(self, *arguments):
        self.path.write_text(self.text)
        return subprocess.run(
            [TYBEC, self.path, *OPTIONS, *arguments], capture_output=True, text=True, check=False
        )


@pytest.fixture
def kernel(client, tmp_path):
    return Buffer(client, tmp_path / "größe 1.ty", KERNEL)


@pytest.fixture
def ir(client, tmp_path):
    (tmp_path / "sizes.h").write_text("#define N 48\n")
    return Buffer(client, tmp_path / "design.tirl", IR)


async def test_diagnostics_are_the_command_lines_and_follow_edits(kernel):
    assert await kernel.diagnostics() == []
    kernel.replace("x: i16[N]", "x: i16[N], z: i16[5]")
    kernel.replace("sum(y)", "sum(y + z) + befor")
    found = await kernel.diagnostics()
    printed = [
        json.loads(line) for line in kernel.command_line("--message-format", "json").stderr.splitlines()
    ]
    assert [(each.code, each.message) for each in found] == [
        (each["code"], f"{each['message']}\nhelp: {each['help']}") for each in printed
    ]
    assert [kernel.under(each.range) for each in found] == ["+", "befor"]
    kernel.replace("sum(y + z) + befor", "sum(y)")
    assert await kernel.diagnostics() == []


async def test_places_are_right_after_text_that_is_not_ascii(ir):
    ir.replace("%a, %a", "%a, %aa")
    (fault,) = await ir.diagnostics()
    assert (ir.under(fault.range), fault.range.start.character) == ("%aa", 33)


async def test_hover_has_the_type_the_length_and_the_lines_cost(kernel, ir):
    for buffer, marked in [(kernel, "^sample * sample"), (ir, "%^b = mul")]:
        hover = await buffer.hover(marked)
        assert "`i16`, a stream with 48 elements" in hover and "1 DSP" in hover
    assert "`i16[48]`" in await kernel.hover("sum(^y)")
    assert "the constant 48" in await kernel.hover("in ^N edge")
    assert "fn scale(sample: i16) -> i16" in await kernel.hover("sc^ale(x")
    assert "#define N 48" in await ir.hover("[^N x")


async def test_the_lens_has_the_designs_totals(client, kernel, ir):
    for buffer in [kernel, ir]:
        (lens,) = await client.text_document_code_lens_async(types.CodeLensParams(buffer.id))
        cost = json.loads(buffer.command_line("--cost", "--json").stdout)
        assert buffer.under(lens.range).endswith("main")
        for part in [
            f"{cost['luts']} LUTs",
            f"{cost['fmax_mhz']:.1f} MHz",
            f"{cost['cycles']} cycles",
            "xc7a100t",
        ]:
            assert part in lens.command.title


async def test_definitions_and_references(kernel, ir):
    assert (await kernel.definition("+ bef^ore")).range.start == kernel.at("^before =")["position"]
    assert await kernel.references("sum(y^)") == [7, 8, 12]
    assert await kernel.references("const ^N", declaration=False) == [7, 7, 8]
    assert (await ir.definition("streamwrite i16 %^result")).range.start.line == 8
    assert await ir.references("mul i16 %^a") == [1, 2, 2]
    assert (await ir.definition("[^N x")).uri == ir.path.with_name("sizes.h").as_uri()


async def test_rename_changes_one_thing_or_refuses(kernel, ir):
    changes = await kernel.rename("^sample * sample", "x")
    assert kernel.edited(changes[kernel.id.uri]) == KERNEL.replace("sample", "x")
    changes = await ir.rename("%^a = stream", "value")
    expected = IR.replace("%a = ", "%value = ").replace("(i16 %a, i16 %result", "(i16 %value, i16 %result")
    assert ir.edited(changes[ir.id.uri]) == expected
    assert len(await ir.rename("[^N x", "SIZE")) == 2
    for marked, name in [("^before =", "scale"), ("^before =", "for"), ("^sum(", "add"), ("fn ^main", "top")]:
        with pytest.raises(JsonRpcException):
            await kernel.rename(marked, name)
    # The macro's use of the name is in no function.
    ir.replace("define void @square", "#define TWICE %a, %a\ndefine void @square")
    ir.replace("mul i16 %a, %a", "mul i16 TWICE")
    with pytest.raises(JsonRpcException, match="would break"):
        await ir.rename("@square(i16 %^a", "c")
    assert await ir.diagnostics() == []


async def test_a_half_typed_file_still_gets_answers(kernel, ir):
    kernel.replace("scale(x[i]) + before", "scale(x[i] + bef")
    kernel.replace("sample * sample", "sample *")
    assert len(await kernel.diagnostics()) == 2
    offered = await kernel.completions("+ bef^")
    assert {"before", "i", "x", "N", "scale", "sqrt", "float32"} <= offered.keys() and "sample" not in offered
    assert kernel.under(offered["before"].text_edit.range) == "bef"
    assert "before" not in await kernel.completions("sum(^y)")
    assert (await kernel.definition("scale(^x[")).range.start.line == 7
    assert "`i16`, a stream with 48 elements" in await kernel.hover("^before =")
    ir.replace("  streamwrite", "  i16 %c = add i16 %re\n  streamwrite")
    offered = await ir.completions("%re^\n")
    assert ir.under(offered["%result"].text_edit.range) == "%re" and "%b" not in offered


async def test_an_open_header_counts_before_it_is_saved(client, ir):
    header = Buffer(client, ir.path.with_name("sizes.h"), "#define N 48\n")
    header.replace("48", "7")
    assert "7 elements" in await ir.hover("%^a = stream")
    header.replace("7", "7\n#endif")
    assert [each.code for each in await header.diagnostics()] == ["E001"]


async def test_formatting(client, kernel):
    kernel.replace("  total = sum(y)", "total=sum( y )")
    parameters = types.DocumentFormattingParams(kernel.id, types.FormattingOptions(2, True))
    assert kernel.edited(await client.text_document_formatting_async(parameters)) == KERNEL
