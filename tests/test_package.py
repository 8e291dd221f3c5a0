"""What the package promises as a whole."""

import subprocess
import sys

import folkmoot


def python(code):
    done = subprocess.run(
        [sys.executable, "-W", "error", "-c", code], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.strip()


def test_each_export_loads_under_its_own_name():
    assert "Conversation" in folkmoot.__all__
    assert all(getattr(folkmoot, name).__name__ == name for name in folkmoot.__all__)
    assert not hasattr(folkmoot, "Agnet")


def test_importing_and_running_open_no_connection_and_leave_quietly():
    attempts = python("""
import sys
attempts = []
watched = ("socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto")
sys.addaudithook(lambda event, arguments: event in watched and attempts.append(event))
from folkmoot import Agent, Conversation
from folkmoot.testing import ScriptedModel
talk = Conversation([Agent("A"), Agent("B")], "T", model=ScriptedModel(["a", "b"]))
assert len(talk.run(max_turns=2).messages) == 2
print(attempts)
""")
    assert attempts == "[]"


def test_a_forked_child_leaves_quietly_and_an_agents_subprocess_has_pipes():
    status = python("""
import asyncio, os, sys, warnings
from folkmoot import Agent, Conversation
class Shell(Agent):
    async def reply(self, messages):
        child = await asyncio.create_subprocess_shell("echo hi > /dev/stdout", stdout=-1)
        return (await child.communicate())[0].decode()
assert Conversation([Shell("A")], "T").step().content == "hi"
warnings.simplefilter("ignore", DeprecationWarning)
if not (child := os.fork()):
    sys.exit(Conversation([Shell("A")], "T").step().content != "hi")
print(os.waitpid(child, 0)[1])
""")
    assert status == "0"


def test_python_agents_load_no_model_and_no_heavy_library():
    loaded = python("""
import sys
from folkmoot import Agent, Conversation
class Echo(Agent):
    def reply(self, messages):
        return str(len(messages))
Conversation([Echo("A"), Echo("B")], "T").run()
heavy = {"aiohttp", "numpy", "pydantic", "xllamacpp", "huggingface_hub", "rich", "jsonschema"}
print(sorted(heavy & set(sys.modules)))
""")
    assert loaded == "[]"
