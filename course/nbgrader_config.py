"""Makes this folder an nbgrader course. Run nbgrader's commands from here."""

c = get_config()  # noqa: F821  (nbgrader provides it)

c.CourseDirectory.course_id = "facepaper"

# A hand-in is called NAME_A2_kernel_pls.ipynb, or is A2_kernel_pls.ipynb in a folder called NAME.
c.FileNameCollectorPlugin.named_regexp = (
    r".*[/\\](?!extracted[/\\])(?P<student_id>[^/\\]+?)[-_ /\\]+(?P<file_id>A\d_[a-z_]*[a-z])[^/\\]*\.ipynb"
)
c.ZipCollectApp.strict = True  # a file with another name stops the collection, so that nobody is missed

c.Execute.timeout = 60  # seconds for each cell; a test that takes longer scores nothing
c.OverwriteCells.add_missing_cells = True  # a deleted test is put back, and run
