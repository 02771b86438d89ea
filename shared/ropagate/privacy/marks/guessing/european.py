"""The same as in `english`, with one line or two for each of German, French, Spanish, Dutch and Italian."""

ANYWHERE = {
    "name": """vorname nachname familienname geburtsname rufname zuname vname nname
        prenom prenoms nom_de_famille nom_de_naissance nom_usage nom_marital patronyme
        apellido apellidos apellido_paterno apellido_materno ap_paterno ap_materno primer_nombre segundo_nombre
        nombre_de_pila
        voornaam voornamen achternaam tussenvoegsel voorletters voorvoegsel initialen partnernaam roepnaam
        geboortenaam geslachtsnaam
        cognome cogn""",
    "birth_date": """geburtsdatum geburtstag geburtsjahr geb_datum geb_dat
        date_de_naissance date_naiss dt_naissance dt_naiss annee_de_naissance ddn naissance_date
        fecha_de_nacimiento fecha_nac fec_nac fec_nacimiento f_nacimiento ano_nacimiento anio_nacimiento cumpleanos
        geboortedatum geboortejaar geboortedag
        data_di_nascita data_nasc dt_nascita anno_di_nascita""",
    "national_id": """sozialversicherungsnummer sv_nummer sv_nr rv_nr rentenversicherungsnummer versichertennummer
        steuer_id
        steueridentifikationsnummer personalausweis ausweisnummer reisepass passnummer fuehrerschein fuhrerschein
        securite_sociale numero_secu num_secu nir passeport permis_de_conduire carte_identite
        dni nie pasaporte seguridad_social documento_de_identidad cedula
        verzekeringsnummer versicherungsnummer bsn burgerservicenummer sofinummer rijksregisternummer paspoort rijbewijs
        passaporto carta_identita tessera_sanitaria""",
    "bank_account": """kontonummer bankverbindung rib compte_bancaire cuenta_bancaria rekeningnummer bankrekening
        conto_corrente""",
    "payment_card": """kreditkarte kreditkartennummer kartennummer numero_de_carte carte_bancaire numero_de_tarjeta
        tarjeta_de_credito kaartnummer numero_carta carta_di_credito""",
    "vehicle": "kfz_kennzeichen plaque_immatriculation kenteken targa",
    "demographic": """familienstand geburtsort geburtsland sterbedatum todesdatum
        situation_familiale situation_matrimoniale etat_civil naissance naiss date_de_deces
        estado_civil nacimiento fecha_de_defuncion fecha_de_fallecimiento
        burgerlijke_staat geboorteplaats geboorteland overlijdensdatum datum_overlijden
        stato_civile nascita luogo_nasc data_decesso data_di_morte""",
}

USUALLY = {
    "name": "ansprechpartner kontoinhaber nom_complet nombre_completo volledige_naam nome_completo nominativo",
    "email": """email_adresse mail_adresse courriel adresse_mail adresse_email adresse_electronique correo
        correo_electronico direccion_de_correo email_adres mail_adres posta_elettronica indirizzo_email""",
    "phone": "telefon handy rufnummer mobilnummer telefono celular telefoon mobiel_nummer cellulare",
    "address": """adresse anschrift strasse hausnummer hausnr
        rue adresse_postale
        direccion domicilio calle
        adres adresregel straat straatnaam huisnummer
        indirizzo numero_civico""",
    "ip_address": "ip_adresse adresse_ip direccion_ip ip_adres indirizzo_ip",
    "online_id": "benutzername gebruikersnaam",
    "credentials": "passwort kennwort mot_de_passe mot_pass mdp contrasena wachtwoord",
    "financial": """gehalt grundgehalt jahresgehalt monatsgehalt bruttogehalt bruttolohn nettolohn stundenlohn
        salaire salario sueldo salaris uurloon brutoloon nettoloon stipendio retribuzione""",
    "national_id": "codice_fiscale cod_fiscale cod_fisc",
    "demographic": """geschlecht staatsangehoerigkeit staatsangehorigkeit nationalitaet nationalitat
        sexe nationalite sexo nacionalidad geslacht nationaliteit sesso nazionalita cittadinanza""",
    "ethnicity": "ethnie ethnische ethnizitat ethnique etnia etnico etnica etniciteit etnische migrationshintergrund",
    "political_opinion": """parteizugehoerigkeit parteizugehorigkeit opinion_politique parti_politique partido_politico
        afiliacion_politica politieke_voorkeur partito_politico""",
    "religion": "konfession kirchensteuer religionszugehoerigkeit godsdienst religie geloof religione",
    "trade_union": "gewerkschaft appartenance_syndicale sindicato sindical vakbond sindacato sindacale",
    "biometric": "fingerabdruck empreinte_digitale huella_dactilar huella_digital vingerafdruk impronta_digitale",
    "health": """diagnose diagnosen blutgruppe blutdruck allergie allergien schwerbehinderung schwerbehindert
        schwanger schwangerschaft raucher krankheitstage pflegegrad vorerkrankung
        groupe_sanguin grossesse fumeur arret_maladie rqth antecedents_medicaux
        diagnostico grupo_sanguineo tipo_de_sangre alergia discapacidad embarazo embarazada fumador historia_clinica
        bloedgroep bloeddruk zwanger ziekteverzuim
        diagnosi gruppo_sanguigno allergia disabilita invalidita gravidanza fumatore anamnesi""",
    "sex_life": """sexuelle_orientierung orientation_sexuelle orientacion_sexual geaardheid seksuele_voorkeur
        orientamento_sessuale""",
    "criminal": """vorstrafe vorstrafen fuehrungszeugnis fuhrungszeugnis casier_judiciaire condamnation
        antecedentes_penales strafblad veroordeling precedenti_penali casellario""",
}

ABOUT_PEOPLE = {
    "location": "plz postleitzahl code_postal codigo_postal cod_postal codice_postale",
    "national_id": "steuernummer numero_fiscal nif rut",
    "bank_account": "blz bankleitzahl",
    "financial": "lohn steuerklasse einkommen remuneracion loon inkomen reddito",
    "demographic": """anzahl_kinder deces nb_enfants nombre_enfants fallecido numero_hijos overleden aantal_kinderen
        num_figli numero_figli
        deceduto""",
    "health": """krankheit erkrankung krank medikament medikation befund impfung behinderung symptom anamnese
        maladie pathologie medicament ordonnance vaccin symptome posologie
        enfermedad patologia medicamento medicacion vacuna sintoma dosis
        ziekte behandelplan aandoening medicijn medicatie vaccinatie dosering
        malattia farmaco vaccino sintomi terapia""",
    "criminal": "straftat delikt infraction delito delict reato",
}

OWN = {
    "name": "nom nombre nombres naam nome",
    "phone": "mobil tlf telf tfno recapito portable movil mobiel gsm",
    "address": "via civico voie residenza huisletter busnummer toevoeging",
    "location": "cp cap",
    "national_id": "identificacion documento numero_documento cf ci cin cni nss ins",
    "financial": "revenu ingresos ingreso",
    "demographic": "alter altersgruppe edad leeftijd leeftijdsgroep eta genre genero genere",
    "ethnicity": "herkunft raza afkomst razza",
}

HINTS_USUALLY = {
    "consent": """einwilligung werbesperre widerspruch consentement consentimiento acepta_datos toestemming consenso""",
    "phone": "notfallkontakt contact_urgence contacto_emergencia noodcontact",
}
HINTS_ABOUT_PEOPLE = {
    "consent": "abgemeldet desabonne desinscrit afgemeld uitgeschreven disiscritto",
    "location": """ort wohnort stadt ville commune ciudad municipio localidad poblacion latitud longitud
        woonplaats plaats stad gemeente citta comune localita""",
    "free_text": """bemerkung bemerkungen notiz notizen kommentar commentaire remarque comentario observaciones notas
        opmerking opmerkingen toelichting commento""",
}
HINTS_OWN = {
    "name": "anrede civilite aanhef",
    "employment": """beruf arbeitgeber metier employeur profesion ocupacion beroep werkgever professione
        titolo_di_studio""",
    "image": "foto",
}

CLINICAL = """behandlung therapie ergebnis untersuchung beschwerden gewicht groesse puls
    traitement diagnostic resultat motif examen antecedent poids taille tension soin
    tratamiento resultado motivo antecedentes peso altura talla estatura temperatura presion receta dolor
    behandeling uitslag klacht onderzoek lengte
    trattamento esito referto esame prescrizione dolore altezza pressione"""

LOOKALIKES = "chef_de_famille"
