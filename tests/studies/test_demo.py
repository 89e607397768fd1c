import os
import subprocess
import sys

from ostensive.app import connect

from tests.studies.browsing import click, visit


def test_a_visitor_to_the_demo_finds_their_own_session_in_the_dashboard(browser, tmp_path):
    command = [sys.executable, "-m", "ostensive.app", "demo", "--port", "0", "--data", tmp_path / "demo"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as demo:
        try:
            links = []
            for line in demo.stderr:
                links += [word for word in line.split() if word.startswith("http")]
                if "another terminal" in line:
                    break
            experiments = [link for link in links if "/search/#" in link]
            assert len(experiments) == 3, links
            with visit(browser, experiments[2], viewport={"width": 1300, "height": 900}) as page:
                click(page, "#proceed")
                page.fill("#words", "dense bread")
                click(page, "#query .main")
                click(page, "#results a")
                page.fill("#grade", "8")
                click(page, "#back")
                click(page, "#suggest")
                with connect(tmp_path / "demo") as workspace:
                    best = workspace.terms("p001-1", study="experiment-3")["term"][0]
                    assert dict(workspace.studies()["study", "simulated"].rows()) == {
                        "experiment-3": False,
                        "simulated-demo": True,
                    }
                dashboard = page.context.new_page()
                dashboard.goto(links[0].replace("/?", "/participants?"))
                dashboard.wait_for_selector("text=0 finished, 1 under way, 5 not started")
                if folder := os.environ.get("SCREENSHOTS"):
                    dashboard.screenshot(path=f"{folder}/participants.png")
                dashboard.click("a:text-is('p001-1')")
                dashboard.wait_for_selector(f"td:text-is('{best}'), td a:text-is('{best}')", state="attached")
        finally:
            demo.terminate()
