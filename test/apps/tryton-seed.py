"""Makes the database of tryton.ts in the current folder."""
import datetime
import os
import runpy
import sys
from pathlib import Path

SUPPLIERS = [
    "Acme Logistics",
    "Acme Office Supplies",
    "Borealis Energy",
    "Borealis Energy Services",
    "Cedar Property Mgmt",
    "Delta Telecom",
    "Evergreen Cleaning",
    "Fjord Software",
    "Granite Insurance",
]
EXPENSES = {
    "5100": "Freight",
    "5685": "Insurance",
    "5700": "Office Supplies",
    "5760": "Rent",
    "5761": "Rental Equipment",
    "5765": "Repair & Maintenance",
    "5780": "Telephone",
    "5790": "Utilities",
}

Path("erp.sqlite").touch()
Path("password").write_text(os.environ["PASSWORD"])
os.environ["TRYTONPASSFILE"] = "password"

# trytond-admin runs inside this process, since a child would outlive a test that is killed meanwhile.
sys.argv = "trytond-admin -d erp --email admin@example.com -u account_invoice --activate-dependencies".split()
runpy.run_path("/usr/bin/trytond-admin", run_name="__main__")

# The modules' tools come with their test suites, which read this variable on import.
os.environ["DB_NAME"] = "erp"
from proteus import Model, config
from trytond.modules.account.tests.tools import create_chart, create_fiscalyear, get_accounts
from trytond.modules.account_invoice.tests.tools import set_fiscalyear_invoice_sequences
from trytond.modules.company.tests.tools import create_company, get_company

config.set_trytond("sqlite:///erp")
Account, Party, Period = map(Model.get, ["account.account", "party.party", "account.period"])

create_company()
company = get_company()
create_chart(company)

for year in (2026, 2027):
    fiscal_year = set_fiscalyear_invoice_sequences(create_fiscalyear(company, datetime.date(year, 1, 1)))
    fiscal_year.click("create_period")
(january,) = Period.find([("start_date", "=", datetime.date(2026, 1, 1))])
january.click("close")

expense = get_accounts(company)["expense"]
for code, name in EXPENSES.items():
    Account(code=code, name=name, type=expense.type, parent=expense.parent).save()
for name in SUPPLIERS:
    Party(name=name).save()

# The client takes its date format from the user's language, and from the browser if the user has none.
(admin,) = Model.get("res.user").find([("login", "=", "admin")])
(admin.language,) = Model.get("ir.lang").find([("code", "=", "en")])
admin.save()

# An open item would start the configuration wizard at the first sign-in.
for item in Model.get("ir.module.config_wizard.item").find([]):
    item.state = "done"
    item.save()
