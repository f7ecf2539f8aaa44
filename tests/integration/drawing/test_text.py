import os
import subprocess
import sys


def test_names_need_no_system_font_and_latin_ones_load_no_font_library(tmp_path):
    script = """
import sys
from mopn.drawing.text import render_tag, undrawable
assert render_tag(["Café", "1.25/m²"], 20).any() and not undrawable("Café")
assert "matplotlib" not in sys.modules
assert render_tag(["站台"], 20).any() and not undrawable("Ωжرשपชბ站の승")
"""
    bare = {"MPL_IGNORE_SYSTEM_FONTS": "1", "MPLCONFIGDIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], env=os.environ | bare, check=True)
