"""Serves the Tryton in the current folder as trytond does, which cannot tell which free port it took."""
from trytond.pool import Pool
from trytond.wsgi import app
from werkzeug.serving import make_server

Pool.start()
Pool("erp").init()
server = make_server("127.0.0.1", 0, app, threaded=True)
print(f"Listening on {server.port}", flush=True)
server.serve_forever()
