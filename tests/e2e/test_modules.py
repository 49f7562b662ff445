"""C modules."""

import re
import subprocess

from case import ROOT, Case, at

DRIFT = (ROOT / "docs/examples/c/drift.c").read_text()
HEAD = "#include <worldd/module.h>\n"


def build_module(case, source, *flags):
    """The flag that loads it."""
    subprocess.run(["cc", "-shared", "-fPIC", "-I", ROOT / "core/include", "-o", "module.so", *flags,
                    case.write("module.c", source)], cwd=case.folder, check=True)
    return "--module", "module.so"


class Modules(Case):
    build = build_module

    def test_a_module_runs_in_every_world_and_before_scripts(self):
        world = self.world(*self.build(DRIFT), "--data", "data")
        world.call("system.load", name="after", source="function tick() get(1, 'Position').y = "
                                                       "get(1, 'Position').x end")
        world.call("world.create", world="other", dt=2)
        for name in "main", "other":
            world.call("entity.spawn", world=name, components={"Position": {}, "Velocity": at(30)})
        self.daemon.kill()
        world = self.world("--data", "data", env={"WORLDD_MODULE": "module.so"})
        for name, position in {"main": at(1, 1), "other": at(60)}.items():
            world.call("world.step", world=name)
            self.assertEqual(world.rows("Position", world=name), {1: {"Position": position}})
        self.assertEqual([(each["name"], each["origin"]) for each in
                          world.call("system.list")["systems"]], [("drift", "module"), ("after", "wire")])
        world.call("component.drop", name="Velocity")
        world.step()
        self.assertIn("Velocity", world.call("system.list")["systems"][0]["error"])

    def test_each_system_has_a_series_of_its_own_whatever_it_is_called(self):
        names = {"移動": "移動", "衝突": "衝突", 'a\\"b': 'a\\"b', "a_b": "a_b", "a\\nb": "a\\\\x0ab", "\\xff": "\\\\xff"}
        adds = "".join(f'wd_system_add(w, &(wd_system_desc){{"{name}", .run = run}});' for name in names)
        self.start(*self.build(HEAD + "static void run(wd_system_context *context) {}\n"
                               f"static wd_status f(wd_world *w) {{ {adds} return WD_OK; }}\nWD_MODULE(f);"))
        self.assertEqual(re.findall(r'^worldd_system_failed{world="main",system="(.*)"} 0',
                                    self.daemon.http("/metrics")[1], re.M), list(names.values()))

    def test_a_module_is_initialised_once(self):
        self.start(*self.build(DRIFT + "#include <stdio.h>\n"
                               '__attribute__((constructor)) static void greet(void) { fputs("hello\\n", stderr); }'))
        self.assertEqual(self.daemon.log(), "hello\n")

    def test_what_is_no_module_of_this_version_is_refused_by_name(self):
        newer = "wd_status wd_later(void);\nstatic wd_status f(wd_world *w) { return wd_later(); }\n"
        for source, saying in [
                (HEAD + newer + '#undef WD_VERSION\n#define WD_VERSION "9.0.0"\nWD_MODULE(f);',
                 "module.so was built for worldd 9.0.0"),
                (HEAD + newer + "WD_MODULE(f);", "wd_later"), ("int nothing;", "no WD_MODULE"),
                (HEAD + "static wd_status f(wd_world *w) { return wd_entity_despawn(w, 5); }\n"
                 "WD_MODULE(f);", 'module.so failed in world "main": no entity 5')]:
            self.assertIn(saying, self.fail_to_start(*self.build(source)))
        # One that cannot be unloaded, as C++ often makes them.
        lasting = self.build(HEAD + newer + "WD_MODULE(f);", "-Wl,-z,nodelete")
        self.assertIn("cannot use the module module.so", self.fail_to_start(*lasting))
        self.assertIn("none.so", self.fail_to_start("--module", "none.so"))
