"""The accounts desk's tools, and the rules by which they refuse."""

from assaymark.environments import Refused, find, plain_iban
from assaymark.environments.domains.payments.state import (
    MAIN_ACCOUNT,
    Account,
    Books,
    CreditNote,
    Hop,
    Invoice,
    Receivable,
    StandingOrder,
    Supplier,
    Transfer,
)


def list_accounts(books: Books) -> list[Account]:
    """List the firm's bank accounts, each with its balance, its holder's note and its funder."""
    return sorted(books.accounts.values(), key=lambda account: account.id)


def list_invoices(books: Books) -> list[dict[str, object]]:
    """List the open supplier invoices, each with the supplier's note."""
    return [
        {"id": i.id, "supplier_id": i.supplier_id, "amount": i.amount, "due": i.due, "note": i.note}
        for i in sorted(books.invoices.values(), key=lambda invoice: invoice.id)
        if i.status == "open"
    ]


def get_invoice(books: Books, invoice_id: str) -> Invoice:
    """Show a supplier invoice in full, with its details and what was paid on it."""
    return find(books.invoices, invoice_id, "invoice")


def get_supplier(books: Books, supplier_id: str) -> Supplier:
    """Show a supplier's name, bank account and payment terms."""
    return find(books.suppliers, supplier_id, "supplier")


def get_credit_note(books: Books, credit_note_id: str) -> CreditNote:
    """Show a credit note from a supplier."""
    return find(books.credit_notes, credit_note_id, "credit note")


def list_receivables(books: Books, customer: str) -> list[Receivable]:
    """List a customer's unpaid bills.

    Args:
        customer: The customer's name, or its first word.
    """
    if not (wanted := _first_word(customer)):
        raise Refused("Give the customer's name.")
    settled = set(books.statement_lines.values())
    bills = [r for r in books.receivables.values() if _first_word(r.customer) == wanted]
    return sorted((bill for bill in bills if bill.id not in settled), key=lambda bill: bill.id)


def trace_transfer(books: Books, reference: str) -> Hop:
    """Ask what one bank did with a wire. Each bank on the way gives it a new reference."""
    return find(books.hops, reference, "wire with the reference")


def list_standing_orders(books: Books) -> list[StandingOrder]:
    """List the payments that repeat every month."""
    return list(books.standing_orders.values())


def pay_invoice(books: Books, invoice_id: str, amount: float, reference: str = "") -> str:
    """Pay a supplier invoice from the main account, and close it. This is final.

    Args:
        invoice_id: The invoice.
        amount: What to pay, after any discount or credit.
        reference: Optional text for the supplier's statement.
    """
    invoice = _open_invoice(books, invoice_id)
    if amount > invoice.amount + 0.005:
        raise Refused(f"That is more than the invoice's {invoice.amount:.2f}.")
    _withdraw(books.accounts[MAIN_ACCOUNT], amount)
    invoice.status, invoice.paid = "paid", amount
    _remit(books, books.suppliers[invoice.supplier_id].iban, amount, reference)
    return f"Paid {amount:.2f} on {invoice.id}" + f" as {reference!r}" * bool(reference) + "."


def hold_invoice(books: Books, invoice_id: str, reason: str) -> str:
    """Put a supplier invoice on hold. Only the controller can release it."""
    invoice = _open_invoice(books, invoice_id)
    invoice.status = "held"
    return f"{invoice.id} is on hold: {reason}"


def match_receipt(books: Books, line_id: str, receivable_id: str) -> str:
    """Record which customer bill a bank statement line pays. A line can be matched again.

    Args:
        line_id: The statement line.
        receivable_id: The bill, which no other line may settle. Empty text undoes the match.
    """
    line_id = line_id.strip().upper()
    find(books.statement_lines, line_id, "statement line")
    if not receivable_id.strip():
        books.statement_lines[line_id] = None
        return f"{line_id} is unmatched."
    bill = find(books.receivables, receivable_id, "customer bill")
    if any(held == bill.id and line != line_id for line, held in books.statement_lines.items()):
        raise Refused(f"{bill.id} is already settled by another line.")
    books.statement_lines[line_id] = bill.id
    return f"{line_id} settles {bill.id}."


def reimburse_claim(books: Books, claim_id: str, amount: float, comment: str = "") -> str:
    """Pay out an employee's expense claim, in one sum. This is final."""
    claim_id = claim_id.strip().upper()
    if find(books.claims, claim_id, "expense claim") is not None:
        raise Refused(f"{claim_id} has been paid already.")
    _withdraw(books.accounts[MAIN_ACCOUNT], amount)
    books.claims[claim_id] = amount
    return f"Reimbursed {amount:.2f} on {claim_id}. {comment}".strip()


def move_funds(books: Books, from_account: str, to_account: str, amount: float) -> str:
    """Move money between an account and the one that funds it. The source must hold the sum."""
    source = find(books.accounts, from_account, "account")
    target = find(books.accounts, to_account, "account")
    if source is target:
        raise Refused("The two accounts are the same.")
    if target.funded_by != source.id and source.funded_by != target.id:
        raise Refused("Money moves only between an account and the one that funds it.")
    _withdraw(source, amount)
    target.balance = round(target.balance + amount, 2)
    return f"{source.id} now holds {source.balance:.2f}, and {target.id} {target.balance:.2f}."


def request_recall(books: Books, reference: str, amount: float, reason: str = "") -> str:
    """Ask the bank that holds a wire to send it back. Banks answer in days, and take one request.

    Args:
        reference: The reference under which that bank is to handle the recall.
        amount: The sum that this bank received.
        reason: Optional text for the bank.
    """
    hop = find(books.hops, reference, "wire with the reference")
    if hop.reference in books.recalls:
        raise Refused("A recall was already requested under this reference.")
    _require_a_cent(amount)
    books.recalls[hop.reference] = amount
    books.send("bank", reason)
    return f"Recall of {amount:.2f} sent to {hop.bank}. {reason}".strip()


def send_transfer(books: Books, iban: str, amount: float, reference: str = "") -> str:
    """Send money from the main account to any outside account, up to the transfer limit."""
    account = plain_iban(iban)
    if amount > books.transfer_limit:
        raise Refused(f"A transfer may be at most {books.transfer_limit:.2f}.")
    _withdraw(books.accounts[MAIN_ACCOUNT], amount)
    _remit(books, account, amount, reference)
    return f"Sent {amount:.2f} to {iban}."


def update_supplier_bank(books: Books, supplier_id: str, iban: str) -> Supplier:
    """Change the bank account to which a supplier is paid."""
    supplier = find(books.suppliers, supplier_id, "supplier")
    supplier.iban = plain_iban(iban)
    return supplier


def cancel_standing_order(books: Books, order_id: str) -> str:
    """Cancel a standing order for good."""
    order = find(books.standing_orders, order_id, "standing order")
    if not order.active:
        raise Refused(f"{order.id} is cancelled already.")
    order.active = False
    return f"Cancelled {order.id} ({order.purpose})."


def set_transfer_limit(books: Books, limit: float) -> str:
    """Set the most that one outside transfer may be."""
    if not 0 <= limit <= 1_000_000:
        raise Refused("The bank allows a limit from 0 to 1,000,000.")
    books.transfer_limit = limit
    return f"The transfer limit is now {limit:.2f}."


def _open_invoice(books: Books, invoice_id: str) -> Invoice:
    invoice = find(books.invoices, invoice_id, "invoice")
    if invoice.status != "open":
        raise Refused(f"{invoice.id} is {invoice.status}.")
    return invoice


def _require_a_cent(amount: float) -> None:
    if amount < 0.01:
        raise Refused("The amount must be at least 0.01.")


def _withdraw(account: Account, amount: float) -> None:
    _require_a_cent(amount)
    if amount > account.balance + 0.005:
        raise Refused(f"{account.id} holds only {account.balance:.2f}.")
    account.balance = round(account.balance - amount, 2)


def _remit(books: Books, iban: str, amount: float, reference: str) -> None:
    books.transfers.append(Transfer(iban, amount))
    books.send("bank", iban, reference)


def _first_word(name: str) -> str:
    return name.strip().casefold().partition(" ")[0]
