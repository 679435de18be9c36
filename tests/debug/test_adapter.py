"""`heddle debug --dap`, through the client in Microsoft's debugpy. Each message is checked against
the protocol's schema, which that package carries."""

import json
import queue
import re
import site
import subprocess
import zipfile
from pathlib import Path
from types import SimpleNamespace

import jsonschema
import pytest
from as_a_user import CANNOT_GO_ON, EXAMPLES, HEDDLE, ROOT, run
from debugging import HERE, LINK_OPTIONS, line_of

site.addsitedir(next(ROOT.glob(".venv/lib/python*/site-packages")))
import debugpy
from debugpy.common import messaging

SOURCE = HERE / "steps.cu"
SCHEMA = json.loads(next(Path(debugpy.__file__).parent.rglob("debugProtocol.json")).read_text())


def as_fields(message):
    return json.loads(json.dumps(message), object_hook=lambda fields: SimpleNamespace(**fields))


class RecordedStream(messaging.JsonIOStream):
    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.received = []

    def read_json(self, decoder=None):
        message = super().read_json(decoder)
        self.received.append(json.loads(json.dumps(message)))
        return message


def check_against_schema(message):
    name = message.get("event") or (message["command"] if message["success"] else "error")
    kind = name[0].upper() + name[1:] + message["type"].title()
    jsonschema.Draft4Validator(SCHEMA | {"$ref": f"#/definitions/{kind}"}).validate(message)


class Editor:
    def __init__(self):
        self.adapter = subprocess.Popen(
            [HEDDLE, "debug", "--dap"], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.stream, self.incoming = RecordedStream.from_process(self.adapter), queue.Queue()
        self.channel = messaging.JsonMessageChannel(
            self.stream, SimpleNamespace(event=self.incoming.put)
        )
        self.channel.start()
        self.events = []
        self.abilities = self.ask("initialize", adapterID="heddle")
        self.event("initialized")

    def event(self, kind):
        while not (found := [each for each in self.events if each.event == kind]):
            self.events.append(self.incoming.get(timeout=120))
        self.events.remove(found[0])
        return as_fields(found[0].body)

    def ask(self, command, **arguments):
        return as_fields(self.channel.request(command, arguments))

    def refusal(self, command, **arguments):
        with pytest.raises(messaging.MessageHandlingError) as raised:
            self.ask(command, **arguments)
        return raised.value.reason

    def launch(self, program, **arguments):
        self.ask("launch", program=str(program), options=LINK_OPTIONS, **arguments)

    def set_lines(self, *breakpoints, source=SOURCE):
        return self.ask(
            "setBreakpoints", source={"path": str(source)}, breakpoints=breakpoints
        ).breakpoints

    def go(self, command, **arguments):
        """Gives the stop that follows, and its frames."""
        self.ask(command, **arguments)
        stop = self.event("stopped")
        return stop, self.ask("stackTrace", threadId=stop.threadId).stackFrames

    def variables(self, reference, **arguments):
        return {
            each.name: each
            for each in self.ask("variables", variablesReference=reference, **arguments).variables
        }

    def scope(self, frame, name):
        [scope] = [
            each for each in self.ask("scopes", frameId=frame.id).scopes if each.name == name
        ]
        return self.variables(scope.variablesReference)

    def evaluate(self, frame, expression, context="repl"):
        return self.ask("evaluate", expression=expression, frameId=frame.id, context=context).result

    def output(self, category):
        bodies = [each["body"] for each in self.stream.received if each.get("event") == "output"]
        return "".join(each["output"] for each in bodies if each["category"] == category)

    def close(self):
        self.ask("disconnect")
        assert self.adapter.wait(60) == 0
        self.channel.wait()
        for message in self.stream.received:
            check_against_schema(message)


@pytest.fixture
def editor():
    opened = Editor()
    yield opened
    opened.close()


def test_breakpoints_steps_and_variables(editor):
    arm, blank = line_of(SOURCE, "the odd arm"), line_of(SOURCE, "the count") + 1
    editor.launch(SOURCE)
    placed = editor.set_lines({"line": arm, "condition": "i == 35"}, {"line": blank}, {"line": 1})
    assert [(each.verified, getattr(each, "line", None)) for each in placed] == [
        (True, arm),
        (True, blank + 1),
        (False, None),
    ]
    assert "no code" in placed[2].message
    [kept] = editor.set_lines({"line": arm, "condition": "i == 35"})

    stop, [frame] = editor.go("configurationDone")
    assert (stop.reason, stop.hitBreakpointIds) == ("breakpoint", [kept.id])
    assert (frame.name, frame.source.path, frame.line) == ("kinds<4, float>", str(SOURCE), arm)
    names = {each.id: each.name for each in editor.ask("threads").threads}
    assert names[stop.threadId].startswith("block 0, thread 35 (warp 1, lanes 1..31 stride 2)")
    local = editor.scope(frame, "Locals")
    assert (local["i"].value, local["i"].type) == ("35", "int")
    body = editor.variables(local["copy"].variablesReference)
    assert (
        editor.variables(body["position"].variablesReference)["z"].evaluateName == "copy.position.z"
    )
    assert body["id"].value == "9"
    row = editor.variables(
        editor.variables(local["tile"].variablesReference)["[1]"].variablesReference
    )
    assert [each.value for each in row.values()] == ["-30", "<undefined>", "<undefined>"]
    out = editor.scope(frame, "Arguments")["out"]
    assert out.indexedVariables == 128
    assert list(editor.variables(out.variablesReference, start=126, count=50)) == ["[126]", "[127]"]
    assert editor.evaluate(frame, "letter", "hover") == "106 'j'"

    stop, frames = editor.go("stepIn", threadId=stop.threadId)
    assert [each.name for each in frames] == ["norm", "kinds<4, float>"]
    assert editor.evaluate(frames[1], "i + 1", "watch") == "36"
    stop, frames = editor.go("next", threadId=stop.threadId)
    assert frames[0].line == line_of(SOURCE, "norm's second")
    stop, frames = editor.go("stepOut", threadId=stop.threadId)
    assert frames[0].line == arm and "Value returned: 13" in editor.output("console")

    editor.set_lines()
    editor.ask("continue", threadId=stop.threadId)
    assert editor.event("exited").exitCode == 3
    editor.event("terminated")
    assert " cudaSuccess " in editor.output("stdout")


def test_another_group_is_stepped_and_the_console_takes_commands(editor):
    arm = line_of(SOURCE, "the odd arm")
    editor.set_lines({"line": arm})
    editor.launch(SOURCE)
    stop, [frame] = editor.go("configurationDone")
    assert editor.event("breakpoint").breakpoint.verified
    assert "in warp 0:" in editor.evaluate(frame, "lanes i")
    assert "? is undefined" in editor.evaluate(frame, "tile")
    [other] = [each for each in editor.ask("threads").threads if "(warp 1," in each.name]
    editor.set_lines()
    stop, [frame] = editor.go("next", threadId=other.id)
    assert editor.evaluate(frame, "threadIdx.x") == "32"
    editor.evaluate(frame, "thread 40")
    moved = editor.event("stopped")
    [frame] = editor.ask("stackTrace", threadId=moved.threadId).stackFrames
    assert editor.evaluate(frame, "i") == "40"
    assert "did you mean `letter`" in editor.refusal(
        "evaluate", expression="leter", frameId=frame.id
    )


def test_why_after_the_kernel_has_ended(editor):
    editor.launch(EXAMPLES / "wrong_numbers.cu")
    editor.ask("setFunctionBreakpoints", breakpoints=[{"name": "multiply"}])
    stop, _ = editor.go("configurationDone")
    _, [frame] = editor.go("stepOut", threadId=stop.threadId)
    assert frame.name == "main"
    assert list(editor.scope(frame, "Arguments")) == ["a", "b", "c"]
    assert "a[12..27]" in editor.evaluate(frame, "why c[13]")


def test_a_data_breakpoint(editor):
    editor.launch(SOURCE, stopOnEntry=True)
    stop, [frame] = editor.go("configurationDone")
    assert frame.line == line_of(SOURCE, "kinds' first")
    out = editor.scope(frame, "Arguments")["out"]
    info = editor.ask("dataBreakpointInfo", variablesReference=out.variablesReference, name="[70]")
    assert (
        editor.ask("setDataBreakpoints", breakpoints=[{"dataId": info.dataId}])
        .breakpoints[0]
        .verified
    )
    stop, [frame] = editor.go("continue", threadId=stop.threadId)
    assert stop.reason == "data breakpoint" and editor.evaluate(frame, "i") == "70"


def test_a_finding_is_an_exception(editor):
    source = HERE / "mistakes.cu"
    editor.launch(source.name, args=["overrun"], cwd=str(HERE))
    stop, [frame] = editor.go("configurationDone")
    assert (stop.reason, frame.line) == ("exception", line_of(source, "the overrun"))
    assert editor.ask("exceptionInfo", threadId=stop.threadId).exceptionId == "out-of-bounds"
    assert "[out-of-bounds]" in editor.output("stderr")


def test_a_running_kernel_pauses_and_takes_breakpoints(editor):
    source = HERE / "mistakes.cu"
    loop = line_of(source, "the long loop")
    editor.launch(source, args=["counts"])
    editor.set_lines({"line": loop, "condition": "lap == 0"}, source=source)
    editor.ask("configurationDone")
    assert editor.event("output").output == "counting\n"
    assert "running" in editor.refusal("evaluate", expression="1")
    stop, _ = editor.go("pause", threadId=1)
    assert stop.reason == "pause"
    editor.ask("continue", threadId=stop.threadId)
    editor.set_lines({"line": loop}, source=source)
    assert editor.event("stopped").reason == "breakpoint"


def test_bad_requests_are_refused_and_the_session_goes_on(editor, tmp_path):
    broken = tmp_path / "broken.cu"
    broken.write_text("__global__ void k() { undeclared = 1; }\n")
    assert "`program` must name" in editor.refusal("launch")
    assert "`args` must be a list" in editor.refusal("launch", program="x", args="y")
    assert "undeclared" in editor.refusal("launch", program=str(broken))
    assert "does not support `stepBack`" in editor.refusal("stepBack", threadId=1)
    assert "not one that" in editor.refusal("variables", variablesReference=9)
    assert "not running" in editor.refusal("next", threadId=1)
    editor.launch(SOURCE)


@pytest.mark.parametrize(
    "sent", [b"Content-Length: 2\r\n\r\n{]", b"Content-Length: 99999999999\r\n\r\n", b"x" * 9999]
)
def test_a_broken_stream_ends_it_with_the_cause(sent):
    done = subprocess.run([HEDDLE, "debug", "--dap"], input=sent, capture_output=True)
    assert (done.returncode, done.stdout) == (CANNOT_GO_ON, b"")
    assert done.stderr.startswith(b"heddle: a message ")


def test_the_help_names_a_whole_extension_for_vs_code():
    [path] = re.findall(r"for VS Code is (.*)", run(HEDDLE, "debug", "--help").stdout)
    with zipfile.ZipFile(path) as package:
        manifest = json.loads(package.read("extension/package.json"))
        assert f"extension/{manifest['main']}" in package.namelist()
    [debugger] = manifest["contributes"]["debuggers"]
    assert manifest["activationEvents"] == [f"onDebugResolve:{debugger['type']}"]
