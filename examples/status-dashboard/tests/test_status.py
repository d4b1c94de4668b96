import os
import tempfile
import unittest

from server.status import Check, build_report, check_disk, check_storage, format_uptime


class UptimeTest(unittest.TestCase):
    def test_under_an_hour(self):
        self.assertEqual(format_uptime(200.7), "3m 20s")

    def test_hours(self):
        self.assertEqual(format_uptime(5 * 3600 + 12 * 60), "5h 12m")


class CheckTest(unittest.TestCase):
    def test_enough_disk_space(self):
        self.assertEqual(check_disk(1_000_000_000), Check("Disk space", True, "1.0 GB free"))

    def test_low_disk_space(self):
        self.assertFalse(check_disk(999_999_999).ok)

    def test_storage(self):
        with tempfile.TemporaryDirectory() as folder:
            self.assertTrue(check_storage(folder).ok)
            self.assertFalse(check_storage(os.path.join(folder, "absent")).ok)


class ReportTest(unittest.TestCase):
    def test_operational_when_every_check_passes(self):
        report = build_report(61, 7, [Check("Queue", True, "Empty")])
        self.assertEqual(report["state"], "operational")
        self.assertEqual(report["uptime"], "1m 1s")
        self.assertEqual(report["requests"], 7)
        self.assertEqual(report["checks"], [{"name": "Queue", "ok": True, "detail": "Empty"}])

    def test_degraded_when_one_check_fails(self):
        report = build_report(0, 0, [Check("Queue", True, "Empty"), Check("Cache", False, "Down")])
        self.assertEqual(report["state"], "degraded")
