"""Words that say whose data a column holds, and whether it holds that data or only something about it."""

from ropagate.privacy.spelling import squash


def word_set(text: str) -> frozenset[str]:
    return frozenset(map(squash, text.split()))


def _nouns(text: str) -> frozenset[str]:
    """With their regular plurals. Some of these are no words, which does no harm."""
    singular = word_set(text)
    plural = {word + ending for word in singular for ending in ("s", "es", "en")}
    return singular | plural | {f"{word[:-1]}ies" for word in singular if word.endswith("y")}


PATIENTS = _nouns("patient pat inpatient outpatient bene hadm mrn paciente paziente pazienti")
PEOPLE = PATIENTS | _nouns(
    """person people individual customer cust client consumer user contact employee emp worker staff personnel member
    subscriber applicant candidate student pupil learner teacher instructor tutor professor guest visitor passenger
    traveler traveller driver rider courier recipient receiver sender buyer purchaser shopper cardholder holder
    policyholder insured claimant borrower guarantor payee author assignee requester submitter reporter reviewer
    approver creator organizer organiser attendee participant respondent interviewer recruiter manager supervisor
    owner lead prospect agent rep salesperson spouse guardian mother father child children dependent
    dependant beneficiary donor volunteer resident citizen voter doctor physician practitioner clinician nurse
    prescriber advisor adviser counselor coach player caller kin inmate offender defendant suspect victim cc bcc
    therapist dentist surgeon mentor faculty alumni freelancer contractor admin assistant analyst engineer officer
    kunde kunden autor besitzer inhaber mitarbeiter benutzer nutzer mitglied mitglieder bewerber schueler schuler
    lehrer arzt aerzte kontakt teilnehmer empfaenger empfanger fahrer gast gaeste versicherte personal
    utilisateur salarie employe personne adherent abonne candidat eleve etudiant enseignant medecin beneficiaire
    auteur usager collaborateur destinataire conjoint membre individu assure identite
    cliente conductor pasajero huesped propietario tutor madre padre usuario empleado trabajador persona socio alumno
    estudiante profesor docente medico contacto afiliado beneficiario destinatario titular vendedor
    klant huurder cursist leraar chauffeur eigenaar gebruiker medewerker personeel werknemer persoon personen lid
    leden leerling docent deelnemer contactpersoon inwoner
    clienti utente utenti autore autori alunni docenti soci iscritto iscritti dipendente dipendenti persone studente
    studenti contatto contatti medici dottore dottori infermiere assistito anagrafica"""
)
# Rows of these are a person's even where no column names the person.
RECORDS = _nouns(
    """order application applicant ticket payroll payslip encounter admission enrollment enrolment booking reservation
    roster scorecard interview loan compensation salary leave absence appointment checkout shipment delivery
    address addr adresse adres direccion indirizzo indirizzi session claim eeoc demographic"""
)
# An address or a number under one of these is a person's, and under the addressees so is a name.
DELIVERY = word_set(
    """shipping ship shipto billto billing bill delivery mailing home residential residence emergency card
    liefer rechnung rechnungs wohn livraison facturation envio facturacion factuur aflever woon spedizione"""
)
ADDRESSEES = word_set("shipping ship shipto billto billing mailing emergency card")
THINGS = _nouns(
    """company organization organisation org business firm shop store branch warehouse office plant factory vendor
    supplier merchant manufacturer carrier brand support server host gateway list proxy smart_contract token wallet
    web website site product item sku location facility pharmacy hospital clinic payer school university campus district
    department dept team agency restaurant hotel venue airport airline station property_listing listing campaign
    template plan job position posting requisition vacancy role country city region territory animal pet species
    device machine sensor cluster node instance database bank_branch institution office_location pool vault
    ad ad_group ad_set audience advertiser center centre trial study protocol apotheke krankenhaus schule hopital
    ecole centro escuela
    ziekenhuis ospedale scuola
    firma unternehmen filiale lieferant standort abteilung produkt artikel hersteller lager
    entreprise societe etablissement magasin fournisseur agence produit structure commune
    empresa tienda sucursal proveedor producto almacen
    bedrijf bedrijven winkel leverancier vestiging afdeling organisatie
    azienda aziende negozio negozi fornitore fornitori prodotto prodotti sede"""
)
CODE_LISTS = _nouns(
    "code type category lookup lkp ref reference terminology vocabulary concept mapping map crosswalk xwalk value_set"
)
# Words of a table's name that say nothing of its rows.
TABLE_FILLER = _nouns(
    """report stg staging src source raw base tmp int dim d fct fact f tbl tb t v vw data history hist snapshot detail
    profile
    info information master current latest all clean cleaned enriched table record scd common main seed new daten
    gegevens"""
)
CLINICAL_TABLES = _nouns(
    """condition diagnosis diagnoses medication prescription drug observation measurement procedure allergy
    immunization immunisation vaccination lab labevent vital treatment careplan problem symptom specimen imaging
    therapy surgery behandelplan therapie ricovero terapia prescrizioni
    clinical medical examen examenes consulta consultation ordonnance medicamenteuse receta esame esami
    encounter admission diagnostic diagnose behandlung befund traitement tratamiento diagnostico behandeling diagnosi"""
)
# These are clinical only if their rows are a patient's.
CARE_TABLES = CLINICAL_TABLES | _nouns(
    "visit discharge assessment screening triage result test exam recept rezept consulte visita visite historial"
)
MESSAGE_TABLES = _nouns("email mail message ticket comment conversation note review sms chat call case")
MAIL_TABLES = _nouns("email mail message ticket")
CHAINS = word_set(
    """blockchain onchain ethereum eth evm erc solana bitcoin btc polygon arbitrum optimism bnb nft dex defi wallet
    crypto token tokens tx txn evt wei gwei block blocks chain"""
)
CHAIN_COLUMNS = word_set(
    """tx_hash transaction_hash txn_hash block_number block_time block_timestamp block_hash block_height blockchain
    contract_address token_address wallet_address evt_tx_hash evt_block_time log_index gas_used"""
)
# Lists of people who said no, or asked to be erased.
REFUSALS = _nouns(
    """opt_out opted_out opt_in unsubscribe unsubscribed unsubscription suppression suppressed do_not_contact
    do_not_call do_not_email do_not_sell dnc consent erasure erased deletion_request delete_request forgotten rtbf
    gdpr_request gdpr_deletion gdpr_delete dsar robinson blocklist blacklist denylist
    deleted_user deleted_customer erase_request removal_request privacy_request
    sperrliste werbesperre abmeldung loeschantrag loeschanfrage widerspruch einwilligung desabonnement desinscription
    effacement consentement consentimiento supresion afmelding uitschrijving toestemming disiscrizioni consensi"""
)
ANSWERS = word_set("granted given withdrawn revoked accepted")

STOP_WORDS = word_set("of the de du des d l la le del di della van der")
KEYS = word_set("id ids key sk fk pk uuid guid number no nr num nummer numero code cod ref codigo codice")
# Beside the name of some data, these leave it the same data.
SAME_DATA = word_set(
    """raw clean cleaned normalized normalised formatted lower lowercase upper hash hashed sha md masked encrypted
    value val str string text txt c primary secondary tertiary alternate alternative alt other home work personal
    private main old new current previous original default local e line number no nr num full display legal
    preferred property attribute attributes properties trait traits custom detail details info list url json
    first second third one two unformatted preview plain html
    completo complet permanent present physical complete daytime evening additional usd eur gbp lastfirst nummer
    numero privat prive
    pro perso fixe fijo emergencia principal particular linea ligne complement zusatz toevoeging"""
)
# The same, for places and for what is said of a person in codes.
CODED = word_set("code cd name nm naam iso abbreviation abbr prefix")
# These say nothing until the table's name does: `phone_numbers.value`.
GENERIC = SAME_DATA | word_set(
    "code cd description desc name display status result exp expiry month year last four fingerprint source normalized"
)
# What a patient's record holds beside its findings.
ADMINISTRATION = word_set(
    """date datetime time timestamp at dt ts datum fecha data cost price charge paid key sk status file batch
    record row load billing claim bill practitioner performer author place start stop end begin from to until expires
    performed recorded ingested extracted inserted charttime starttime endtime storetime year month day coverage
    insurance location primary fivetran airbyte dbt etl hash index version active normal reference debut fin inicio"""
)
AMOUNTS = word_set("amount amt gross net usd eur gbp betrag montant importe bedrag importo")
# Alone as a column's name, these usually hold someone's name.
ROLES = word_set(
    """supervisor manager teacher instructor tutor advisor counselor recruiter interviewer doctor physician surgeon
    nurse therapist guardian spouse mother father arzt hausarzt vorgesetzter medecin huisarts"""
)
# Words for personal data that mean too much else to count without a person beside them.
AMBIGUOUS = word_set(
    """race mobile cell mail emails login handle location sin tin cp cap cf genre alter eta signature education picture
    twitter facebook instagram linkedin github skype documento denomination tribe income bonus earnings revenu ingresos
    pay pass photo foto portable document_number id_number age"""
)
# After the name of some data, these make the column about it: `phone_type`, `address_id`.
ABOUT = word_set(
    """id ids key sk fk pk uuid guid type typ tipo kind status state flag ind indicator date datetime time timestamp at
    on dt ts format domain length len verified valid validated verification validation confirmed confirmation enabled
    changed change reset set sent match matches result score source call calls carrier brand company model os opt
    preference pref category label code app version expires network quality risk use order orders lookup is has
    fee fees payment payments transaction transactions revenue sales spend cost limit issuer provider"""
)
# After a trait, these still tell it: `age_band`.
GROUPINGS = word_set(
    """id concept group band range bracket bucket category level years kg cm amount flag ind indicator type
    libelle gruppe groep"""
)
# Before the name of some data, these make a flag of it.
FLAGS = word_set(
    """is has have had was can should allow allows accepts accept wants send show use uses no verified valid invalid
    enable enabled require requires required include includes via by per with without missing same hide"""
)
# These make a figure of many people's data.
FIGURES = word_set(
    """count cnt counts sum avg average mean median min max minimum maximum pct percent percentage ratio rate share
    total distinct unique num nb anzahl aantal cantidad prevalence"""
)
# These make a column say how some data is kept, and not what it is.
BOOKKEEPING = word_set(
    """created updated modified loaded synced deleted currency frequency system version vocabulary rank sequence seq
    requirement required unit units uom effect policy template provider check grade"""
)
ACTS = word_set("created updated modified deleted requested approved submitted assigned owned reviewed")
