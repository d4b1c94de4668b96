import json
import threading
import unittest
from contextlib import closing
from http.client import HTTPConnection

from server.app import Dashboard


class AppTest(unittest.TestCase):
    def setUp(self):
        self.dashboard = Dashboard(port=0)
        threading.Thread(target=self.dashboard.serve_forever, args=(0.01,)).start()
        self.addCleanup(self.dashboard.server_close)
        self.addCleanup(self.dashboard.shutdown)

    def get(self, path):
        with closing(HTTPConnection(*self.dashboard.server_address)) as connection:
            connection.request("GET", path)
            response = connection.getresponse()
            return response.status, response.headers.get_content_type(), response.read().decode()

    def test_page(self):
        status, content_type, body = self.get("/")
        self.assertEqual((status, content_type), (200, "text/html"))
        self.assertIn('id="status-card"', body)

    def test_stylesheet(self):
        self.assertEqual(self.get("/tokens.css")[:2], (200, "text/css"))

    def test_report_counts_requests(self):
        self.get("/")
        status, content_type, body = self.get("/api/status?fresh=1")
        self.assertEqual((status, content_type), (200, "application/json"))
        self.assertEqual(json.loads(body)["requests"], 2)

    def test_nothing_outside_the_page_is_served(self):
        for path in ("/absent", "/../server/app.py"):
            with self.subTest(path):
                self.assertEqual(self.get(path)[0], 404)
